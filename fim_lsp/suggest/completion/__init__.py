"""Asks for the text at the cursor, and remembers it while the user types through it."""
