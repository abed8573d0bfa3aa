"""Answers that Try it shows without their working: all of several labels, and other questions'."""
