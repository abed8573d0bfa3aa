"""What an evaluation adds to its accuracy: the columns that matter, the learning curve, the newest rows."""
