"""The open documents, as the editor's notifications change them."""

from lsprotocol import types

from fim_lsp.lsp.buffer import Buffer
from fim_lsp.suggest.snapshot import Document


class Documents:
    def __init__(self) -> None:
        self.encoding = "utf-16"
        self.buffers: dict[str, Buffer] = {}
        self._cells: dict[str, list[str]] = {}

    def all(self) -> list[Document]:
        """Cells in their notebook's order; files with the last one changed at the end."""
        cells = [uri for uris in self._cells.values() for uri in uris if uri in self.buffers]
        return [self.buffers[uri].document for uri in dict.fromkeys([*cells, *self.buffers])]

    def open(self, item: types.TextDocumentItem) -> Buffer:
        self.buffers[item.uri] = Buffer(item, self.encoding)
        return self.buffers[item.uri]

    def change(self, uri: str, changes: "list[types.TextDocumentContentChangeEvent]") -> None:
        if buffer := self.buffers.get(uri):
            for change in changes:
                buffer.change(change)
            if not buffer.notebook:
                self.buffers[uri] = self.buffers.pop(uri)

    def close(self, uri: str) -> None:
        self.buffers.pop(uri, None)

    def open_notebook(self, params: types.DidOpenNotebookDocumentParams) -> None:
        notebook = params.notebook_document
        self._cells[notebook.uri] = [cell.document for cell in notebook.cells]
        for item in params.cell_text_documents:
            self.open(item).notebook = notebook.uri

    def change_notebook(self, params: types.DidChangeNotebookDocumentParams) -> None:
        uri, cells = params.notebook_document.uri, params.change.cells
        if cells and (structure := cells.structure):
            start, added = structure.array.start, structure.array.cells or ()
            order = self._cells.setdefault(uri, [])
            order[start : start + structure.array.delete_count] = [c.document for c in added]
            for closed in structure.did_close or ():
                self.close(closed.uri)
            for item in structure.did_open or ():
                self.open(item).notebook = uri
        for content in (cells.text_content or ()) if cells else ():
            self.change(content.document.uri, list(content.changes))

    def close_notebook(self, params: types.DidCloseNotebookDocumentParams) -> None:
        self._cells.pop(params.notebook_document.uri, None)
        for cell in params.cell_text_documents:
            self.close(cell.uri)
