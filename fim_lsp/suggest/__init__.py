"""When to ask the model, how much to show, and how it fits the text."""
