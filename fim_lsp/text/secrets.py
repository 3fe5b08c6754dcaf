"""Finds keys and passwords. Each search is bounded or linear, whatever the text."""

import re
from collections.abc import Iterator

from fim_lsp.text.named_secrets import Span, find_named, is_placeholder, looks_random

# No rule looks further than this from a secret.
REACH = 8000

# These prefixes of issued keys are facts from gitleaks' rules. Only ten more characters are
# required, and not a key's full length, so that truncated and invented keys match too.
_PREFIXES = """
    gh[pousr]_ github_pat_ gl(?:pat|ptt|dt|ft|rt|cbt|imt|oas|soat|ffct|agent)- GR1348941
    xox[abeoprs][-.] xapp-\\d- [sr]k_(?:live|test|prod)_ whsec_ sq0(?:atp|csp)- shp(?:at|ca|pa|ss)_
    sk-(?:ant|proj|svcacct|admin|or)- pplx- AIza GOCSPX- ya29\\. do[opr]_v1_ dp\\.pt\\. dt0c01\\.
    pypi-Ag rubygems_(?=[a-f]*\\d) CLOJARS_(?=[a-f]*\\d) AKCp hv[bs]\\.(?=[A-Z]) glsa_ glc_ey
    sntry[su]_ lin_api_ ntn_ pscale_(?:tkn|pw|oauth)_ PMAK- xkeysib- HRKU- AGE-SECRET-KEY- ops_eyJ
    sha256~ fo1_ fm[12][ar]?_(?=[a-z]*[A-Z]) FLWSECK[_-] shippo_(?:live|test)_ duffel_(?:live|test)_
    EZ[AT]K LTAI eyJ
""".split()  # noqa: SIM905
_ISSUED = re.compile(
    r"(?<![A-Za-z0-9])(?=[\w.~-]{13})"
    rf"(?:(?:{'|'.join(_PREFIXES)})[\w-]{{10}}[\w.+/=-]*"
    # Names in code begin like these too, so these patterns are stricter.
    r"|(?:AKIA|ASIA|ABIA)[A-Z0-9][A-Za-z0-9]{15,}|(?:sk-|gsk_|xai-)[A-Za-z0-9]{16}[\w-]*"
    r"|(?:hf|npm)_(?:(?<=[\"'=]hf_)|(?=[a-z]{0,40}[A-Z0-9]))[A-Za-z0-9]{20,}"
    r"|SG\.[\w-]{16,40}\.[\w-]{16,}|(?:SK|dapi|key-|pul-)[0-9a-f]{32,}|\d{8,10}:AA[\w-]{30,})",
    re.ASCII,
)
# In each pattern, the only group is the secret.
_BY_CONTEXT = tuple(
    re.compile(pattern, re.ASCII)
    for pattern in (
        # A URL's password, also before its `@` has been typed.
        r"""://[^\s:/"'`]{0,100}:([^\s/"'`]{1,200}(?=@)|[A-Za-z][^\s/"'`]{39,200})""",
        r"hooks\.slack\.com/\w{1,20}/([\w/]{20,200})",
        r"/api/webhooks/\d{1,30}/([\w-]{20,200})",
        r"earer(?<=[Bb]earer) {1,4}(?![A-Za-z][a-z]{0,15}\.?(?![\w.~+/=-]))([\w.~+/=-]{8,})",
        r""" -(?:u |-user[ =])["']?[\w.@-]{1,100}:(?!\d+\b)([^\s"'/][^\s"']{2,200})""",
        r"""mysql\w{0,5} [^\n]{0,100}?(?<= )-p["']?([^\s"']{3,200})""",
        r"IDENTIFIED (?:WITH \w{1,40} )?BY '([^'\n]{1,200})",
    )
)
_BASE64 = re.compile(r"(?<![\w+/-])[\w+/-]{32,}={0,2}", re.ASCII)
# Embedded images and checksums have these prefixes, and are not secret.
_PUBLIC = re.compile(r"(?:(?<=base64,)|(?<=h1:)|sha\d{1,3}-)")
_KEY_HEADER = re.compile(r"PRIVATE KEY(?: BLOCK)?-----")
_KEY_LINE = re.compile(r"(?:[^\n\\]|\\(?![nr]))+")
_KEY_TEXT = re.compile(r"[A-Za-z0-9+/]{20,}=*")
_LAST_KEY_TEXT = re.compile(r"\W{0,80}?([A-Za-z0-9+/=]{1,20})(?:\W{0,20}|\W{0,20}-----END.*)")
_KEY_REMARK = re.compile(r"\W{0,80}(?:[A-Z][\w-]{1,20}: .*)?")


def find_secrets(text: str, bare: bool, unnamed: bool = True) -> Iterator[Span]:
    """The spans come in no order, and may overlap.

    `bare` says that values need no quotes here. `unnamed` also takes long random words for keys.
    """
    yield from (found.span() for found in _ISSUED.finditer(text))
    for pattern in _BY_CONTEXT:
        yield from (one.span(1) for one in pattern.finditer(text) if not is_placeholder(one[1]))
    yield from _private_keys(text)
    yield from find_named(text, bare)
    for word in _BASE64.finditer(text) if unnamed else ():
        if looks_random(word[0]) and not _PUBLIC.match(text, word.start()):
            yield word.span()


def _private_keys(text: str) -> Iterator[Span]:
    """The lines of a PEM block, which may be quoted, commented out, or still without its end."""
    headers = list(_KEY_HEADER.finditer(text))
    limits = [header.start() for header in headers[1:]] + [len(text)]
    for header, limit in zip(headers, limits, strict=False):
        if "-----END" in text[max(0, header.start() - 30) : header.start()]:
            continue
        begun = False
        for line in _KEY_LINE.finditer(text, header.end(), min(limit, header.end() + REACH)):
            # The letter of a `\n` in a string is not part of the next line.
            start, end = line.start() + (text[line.start() - 1] == "\\"), line.end()
            if found := [one.span() for one in _KEY_TEXT.finditer(text, start, end)]:
                begun = True
                yield found[0][0], max(found[-1][1], text.rfind(" -----END", start, end))
            elif begun and (last := _LAST_KEY_TEXT.fullmatch(text, start, end)):
                yield last.span(1)
            elif not _KEY_REMARK.fullmatch(text, start, end):
                break
