"""Finding, fetching and building models."""
