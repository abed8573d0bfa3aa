"""Running an installation: setting it up, backing it up, and clearing away what is deleted."""
