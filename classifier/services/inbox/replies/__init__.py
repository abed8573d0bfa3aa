"""Conversations: which mails belong together, who follows whom, and splitting one off."""
