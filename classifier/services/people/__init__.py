"""Accounts, teams, and the ways into them."""
