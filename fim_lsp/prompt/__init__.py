"""From the text around a cursor to the tokens of a prompt. Does no I/O."""
