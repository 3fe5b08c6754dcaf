"""Made-up keys. They are built at run time, so that secret scanners pass over this folder."""

import random
from string import ascii_letters, ascii_uppercase, digits


def scrambled(length, alphabet=ascii_letters + digits, seed=0):
    return "".join(random.Random(f"{length} {seed}").choices(alphabet, k=length))


PASSWORD = "mango" + "-Tundra" + "77"
HEX = scrambled(32, "0123456789abcdef")
GITHUB = "gh" + "p_" + scrambled(36)
AWS = "AK" + "IA" + scrambled(16, ascii_uppercase + "234567")
JWT = ".".join(["ey" + "J" + scrambled(30), "ey" + "J" + scrambled(50), scrambled(43)])
# Nothing but their place in the block says that these lines are secret.
PEM_LINES = [scrambled(64, ascii_uppercase, row) for row in range(50)] + ["QZJXKVWYQZJX=="]
PEM_BEGIN, PEM_END = (f"-----{edge} RSA PRIVATE" + " KEY-----" for edge in ("BEGIN", "END"))
PEM = "\n".join([PEM_BEGIN, *PEM_LINES, PEM_END])


def leaked(secret, sent, length=6):
    """The pieces of the secret that are in what was sent."""
    pieces = (secret[at : at + length] for at in range(len(secret) - length + 1))
    return [piece for piece in pieces if piece in sent]
