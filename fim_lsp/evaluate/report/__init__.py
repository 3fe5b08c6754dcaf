"""Turns runs into tables, plots and an HTML page."""
