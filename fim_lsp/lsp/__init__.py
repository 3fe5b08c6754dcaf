"""The only place that knows pygls and lsprotocol: snapshots in, edits out."""
