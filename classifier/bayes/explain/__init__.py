"""One input's answer, with the working that a person can check."""
