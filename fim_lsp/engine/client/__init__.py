"""The language server's side of the engine: starts it, joins it, and replaces it."""
