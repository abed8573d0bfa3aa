"""A message's answers to the other questions of its project, and the rules that bear on any question."""
