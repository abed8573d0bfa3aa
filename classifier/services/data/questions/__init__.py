"""A dataset's questions, and its examples' answers to them."""
