"""Starting from a pile: what a model learns from besides labels, and keeping up with whoever labels."""
