"""Teaches a model to fill in the middle: the transform, the loop, export and evaluation."""
