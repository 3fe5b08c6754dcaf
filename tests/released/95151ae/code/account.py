def account_total(ledger, account):
    total = ledger.balance(account)
    return round(total, 2)
