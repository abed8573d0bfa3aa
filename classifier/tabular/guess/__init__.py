"""Guesses about a table: where it starts, and what each column holds."""
