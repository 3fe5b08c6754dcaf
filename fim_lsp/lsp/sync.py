"""Reads document synchronization messages, also those that depart from the specification."""

import json
import re
from contextlib import suppress
from typing import Any

MAX_INTEGER = 2**31 - 1
# A truncated message may have lost its method's name, so its field names are matched too.
SYNC_WORDS = re.compile(r'Document\\?/did(Open|Change|Close)|"contentChanges"|"textContent"')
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


def uris_in(body: str) -> list[str]:
    """The documents that a message names, even if it is not valid JSON."""
    uris = []
    for literal in _URI.findall(body):
        with suppress(ValueError):
            uris.append(json.loads(literal))
    return uris
