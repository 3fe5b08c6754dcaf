"""The engine's side of the socket: clients, the request queue and the watchdog."""
