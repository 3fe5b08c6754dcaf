"""What the text means: brackets, scopes, errors, imports and definitions. Does no I/O."""
