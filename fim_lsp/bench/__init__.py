"""Measures this machine and its set-up, for `fim-lsp doctor` and `fim-lsp bench`."""
