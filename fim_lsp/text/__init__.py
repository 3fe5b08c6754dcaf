"""Works on plain text, and does no I/O."""
