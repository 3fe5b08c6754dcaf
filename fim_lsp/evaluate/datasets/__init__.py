"""Reads data sets, and builds them from git histories."""
