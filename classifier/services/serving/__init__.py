"""Asking a stored version for answers, one input at a time or a whole file."""
