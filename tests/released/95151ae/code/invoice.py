def invoice_total(ledger, invoice):
    total = ledger.balance(invoice)
    return round(total, 2)
