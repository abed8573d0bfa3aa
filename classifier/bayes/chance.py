"""Allowing for luck in a share that was measured on a sample."""

import math

Z_AT_5_PERCENT = 1.96
Z_AT_1_PERCENT = 2.58


def wilson(right: float, size: float, z: float = Z_AT_5_PERCENT) -> list[float]:
    """Wilson's interval for a share, at 95% by default."""
    middle = (right + z**2 / 2) / (size + z**2)
    reach = z * math.sqrt(right * (size - right) / size + z**2 / 4) / (size + z**2)
    return [max(middle - reach, 0.0), min(middle + reach, 1.0)]


def is_clearly_more(more: int, fewer: int, z: float) -> bool:
    """McNemar's test with the correction for continuity, on the verdicts that changed each way."""
    return more - fewer - 1 > z * math.sqrt(more + fewer)
