"""Local fill-in-the-middle code completion for LSP editors."""
