"""Sending sorted messages on, by mail and to webhooks."""
