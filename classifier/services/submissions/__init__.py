"""Reading a stored message, for the inbox and for whatever delivers it."""
