"""People checking labels: the labelling queue, suspects, and the examples behind a count."""
