def payment_total(ledger, payment):
    total = ledger.balance(payment)
    return round(total, 2)
