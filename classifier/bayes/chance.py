"""Allowing for luck in a share that was measured on a sample."""

import math


def wilson(right: float, size: float, z: float = 1.96) -> list[float]:
    """Wilson's interval for a share, at 95% by default."""
    middle = (right + z**2 / 2) / (size + z**2)
    reach = z * math.sqrt(right * (size - right) / size + z**2 / 4) / (size + z**2)
    return [max(middle - reach, 0.0), min(middle + reach, 1.0)]
