"""Connecting a model: the ways in which messages reach it, and where they go afterwards."""
