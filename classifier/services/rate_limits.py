"""Rate limits. They are counted in each web process's memory, so they need neither Redis nor a write."""

import math
import time

from django.core.cache import cache


def wait(key: str, per_minute: int) -> int:
    """Count one request. Gives 0 if it is allowed, or else the seconds until the next one is."""
    now = time.time()
    window = f"rate:{key}:{now // 60:.0f}"
    cache.add(window, 0, timeout=120)
    return 0 if cache.incr(window) <= per_minute else math.ceil(60 - now % 60)
