"""Meaning: one more factor in the sum, from the vector that a pretrained sentence encoder gives a text."""
