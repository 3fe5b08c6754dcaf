"""Chooses the text that goes into a prompt."""
