"""Reading mailboxes into inboxes, over IMAP with TLS."""
