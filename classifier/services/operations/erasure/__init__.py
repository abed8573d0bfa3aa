"""Forgetting a person: finding everything in a team that holds a phrase, and erasing it for good."""
