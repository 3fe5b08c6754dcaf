"""What the engine's process and its clients share: the socket, the messages and the log."""
