"""Reads the notifications that keep documents in step, also when they bend the specification."""

import json
import re
from contextlib import suppress
from typing import Any

from lsprotocol import types

SYNC_METHODS = (
    types.TEXT_DOCUMENT_DID_OPEN,
    types.TEXT_DOCUMENT_DID_CHANGE,
    types.TEXT_DOCUMENT_DID_CLOSE,
    types.NOTEBOOK_DOCUMENT_DID_OPEN,
    types.NOTEBOOK_DOCUMENT_DID_CHANGE,
    types.NOTEBOOK_DOCUMENT_DID_CLOSE,
)
MAX_INTEGER = 2**31 - 1
# A message that was cut short may have lost its method, so its fields count too.
_SYNC_WORDS = re.compile(r'Document\\?/did(Open|Change|Close)|"contentChanges"|"textContent"')
_URI = re.compile(r'"uri"\s*:\s*("(?:[^"\\]|\\.)*")')


def normalize(value: Any) -> Any:
    """Rewrites parameters whose meaning is clear, but which lsprotocol would refuse."""
    if isinstance(value, list):
        return [normalize(item) for item in value]
    if not isinstance(value, dict):
        return value
    # Some clients write null for a field that is absent. `range: null` means the whole text.
    fields = {name: normalize(item) for name, item in value.items() if item is not None}
    fields.pop("rangeLength", None)
    if not isinstance(fields.get("text", ""), str):
        del fields["text"]  # lsprotocol would accept anything here, and turn it into a string.
    for name in ("line", "character"):
        if isinstance(fields.get(name), int | float):
            fields[name] = min(fields[name], MAX_INTEGER)
    if "uri" in fields:
        fields.setdefault("languageId", "")
        version = fields.get("version")
        if not isinstance(version, int) or abs(version) > MAX_INTEGER:
            fields["version"] = 0
    return fields


def looks_like_sync(body: str) -> bool:
    return bool(_SYNC_WORDS.search(body))


def uris_in(body: str) -> list[str]:
    """The documents that a message names, even if it is not valid JSON."""
    uris = []
    for literal in _URI.findall(body):
        with suppress(ValueError):
            uris.append(json.loads(literal))
    return uris
