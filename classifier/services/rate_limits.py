"""Rate limits that hold across web processes.

They are counted in Redis where there is one. Without it, or while it is away, they are counted in files in
the data folder, which the processes of one machine share. Neither way writes to the database.
"""

import functools
import logging
import math
import os
import time
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.utils.crypto import salted_hmac
from limits import RateLimitItemPerMinute
from limits.storage import RedisStorage, Storage
from limits.strategies import FixedWindowRateLimiter
from redis import ConnectionPool, RedisError

WINDOW_SECONDS = 60
# After Redis fails it is left alone for this long, or every request would wait for its timeout.
REDIS_REST_SECONDS = 15

log = logging.getLogger(__name__)

_redis_rests_until = 0.0


def wait(key: str, per_minute: int) -> int:
    """Count one request. Gives 0 if it is allowed, or else the seconds until the next one is."""
    minute, elapsed = divmod(time.time(), WINDOW_SECONDS)
    if _is_allowed(RateLimitItemPerMinute(per_minute), f"{key}:{minute:.0f}"):
        return 0
    return math.ceil(WINDOW_SECONDS - elapsed)


def remove_old_counts() -> None:
    """Delete the files of windows that have passed. Redis forgets its own."""
    _files().remove_expired()


def reset() -> None:
    """Forget every count."""
    _files().reset()
    if settings.REDIS_URL:
        _redis().reset()


def _is_allowed(limit: RateLimitItemPerMinute, key: str) -> bool:
    global _redis_rests_until
    if settings.REDIS_URL and time.monotonic() >= _redis_rests_until:
        try:
            return FixedWindowRateLimiter(_redis()).hit(limit, key)
        except RedisError:
            log.warning("Redis is not answering (see REDIS_URL), so each machine counts requests alone.")
            _redis_rests_until = time.monotonic() + REDIS_REST_SECONDS
    try:
        return FixedWindowRateLimiter(_files()).hit(limit, key)
    except OSError:  # a full disk should not stop requests that store nothing
        return True


@functools.cache
def _redis() -> RedisStorage:
    pool = ConnectionPool.from_url(settings.REDIS_ADDRESS, **settings.REDIS_OPTIONS)
    return RedisStorage(settings.REDIS_ADDRESS, connection_pool=pool, key_prefix="clearbayes-limits")


@functools.cache
def _files() -> "_FileStorage":
    return _FileStorage(settings.DATA_DIR / "rate-limits")


class _FileStorage(Storage):
    """A count is the length of a file. Appending is atomic, so no process waits for a lock.

    A file is never emptied, so a key must name its window.
    """

    STORAGE_SCHEME = None
    base_exceptions = OSError

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.folder = folder
        folder.mkdir(exist_ok=True)

    def incr(self, key: str, expiry: int, amount: int = 1) -> int:
        file = os.open(self._path(key), os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        try:
            os.write(file, bytes(amount))
            return os.lseek(file, 0, os.SEEK_CUR)
        finally:
            os.close(file)

    def get(self, key: str) -> int:
        with suppress(FileNotFoundError):
            return self._path(key).stat().st_size
        return 0

    def get_expiry(self, key: str) -> float:
        return math.ceil(time.time() / WINDOW_SECONDS) * WINDOW_SECONDS

    def check(self) -> bool:
        return self.folder.is_dir()

    def clear(self, key: str) -> None:
        self._path(key).unlink(missing_ok=True)

    def reset(self) -> None:
        for file in self.folder.iterdir():
            file.unlink(missing_ok=True)

    def remove_expired(self) -> None:
        for file in self.folder.iterdir():
            with suppress(FileNotFoundError):
                if file.stat().st_mtime < time.time() - WINDOW_SECONDS:
                    file.unlink()

    def _path(self, key: str) -> Path:
        return _file_for(self.folder, key)


@functools.lru_cache(maxsize=256)
def _file_for(folder: Path, key: str) -> Path:
    """A key may hold a visitor's address, which is not for a file's name."""
    return folder / salted_hmac("rate limits", key).hexdigest()
