"""Stored predictions for unanswered examples, accepting them, and finding similar examples."""
