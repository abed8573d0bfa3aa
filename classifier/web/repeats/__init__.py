"""A form that is sent twice is done once, and the repeat leads where the first led."""
