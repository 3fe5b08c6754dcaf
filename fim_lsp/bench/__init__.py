"""Measures this machine and this set-up: a check-up, and a replay of typing."""
