def refund_total(ledger, refund):
    total = ledger.balance(refund)
    return round(total, 2)
