"""Datasets, their examples and labels, and the history of every change."""
