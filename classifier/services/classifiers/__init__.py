"""Models and their versions: training, evaluating, comparing and choosing the live one."""
