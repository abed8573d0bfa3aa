"""Messages that arrive for a model, and the inbox in which people review them."""
