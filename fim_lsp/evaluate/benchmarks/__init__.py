"""One module for each thing that `fim-lsp eval` measures."""
