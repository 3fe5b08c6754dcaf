"""Runs the model. The language server uses it through `interface` and `client.process`."""
