"""Runs the model. The rest of the program knows only `interface` and `process`."""
