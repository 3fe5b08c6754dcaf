"""The sources of context beyond the edited file. `context.passages.PROVIDERS` lists them."""
