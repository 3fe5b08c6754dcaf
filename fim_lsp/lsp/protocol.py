"""Where pygls's protocol needs correcting."""

from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams
from pygls.protocol import LanguageServerProtocol

# pygls would keep a second, faulty copy of each document.
_SYNC_METHODS = (
    types.TEXT_DOCUMENT_DID_OPEN,
    types.TEXT_DOCUMENT_DID_CHANGE,
    types.TEXT_DOCUMENT_DID_CLOSE,
    types.NOTEBOOK_DOCUMENT_DID_OPEN,
    types.NOTEBOOK_DOCUMENT_DID_CHANGE,
    types.NOTEBOOK_DOCUMENT_DID_CLOSE,
)


class Protocol(LanguageServerProtocol):
    def _get_handler(self, feature_name: str) -> Any:
        if feature_name in _SYNC_METHODS and feature_name in self.fm.features:
            return self.fm.features[feature_name]
        return super()._get_handler(feature_name)

    def structure_message(self, data: dict[str, Any]) -> Any:
        """pygls never answers a request that it cannot read, which leaves the editor waiting."""
        try:
            return super().structure_message(data)
        except JsonRpcException:
            if "id" in data and "method" in data:
                error = JsonRpcInvalidParams(
                    f"The parameters of {data['method']} do not follow the LSP specification. "
                    "Lines and characters count from 0, and triggerKind is 1 or 2."
                )
                self._send_response(data["id"], error=error.to_response_error())
            raise
