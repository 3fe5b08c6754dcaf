"""The installer. It runs before anything is installed, on Python 3.9's standard library alone."""
