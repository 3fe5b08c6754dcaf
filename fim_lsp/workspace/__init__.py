"""What the server may know of the user's files."""
