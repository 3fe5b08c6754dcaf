"""From the model's text to an edit that is safe to accept."""
