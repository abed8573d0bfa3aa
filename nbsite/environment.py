"""Reading settings from the environment. A wrong one gets a message that names it, and never its password."""

import contextlib
import ipaddress
import os
import secrets
import tempfile
import warnings
import zoneinfo
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, urlsplit

import environ
import platformdirs
from django.core.exceptions import ImproperlyConfigured

# Each thread of each process holds a connection, and PostgreSQL allows 100 by default.
MOST_WEB_PROCESSES_BY_DEFAULT = 4
SQLITE_FILE = "clearbayes.sqlite3"
REDIS_EXAMPLE = "redis://host:6379/0 or rediss://:password@host:6379/0"
SWITCHES = {
    "1": True,
    "true": True,
    "yes": True,
    "on": True,
    "0": False,
    "false": False,
    "no": False,
    "off": False,
}


def text(name: str, default: str = "") -> str:
    return os.environ.get(name, "").strip() or default


def positive(name: str, default: int) -> int:
    value = text(name, str(default))
    if not value.isdecimal() or not int(value):
        raise ImproperlyConfigured(f"{name} must be a whole number above 0, not “{value}”.")
    return int(value)


def switch(name: str, default: bool) -> bool:
    value = text(name, str(default))
    if value.lower() not in SWITCHES:
        raise ImproperlyConfigured(f"{name} must be on or off, not “{value}”.")
    return SWITCHES[value.lower()]


def web_processes(name: str) -> int:
    return positive(name, min(_cores(), MOST_WEB_PROCESSES_BY_DEFAULT))


def _cores() -> int:
    """Count the cores that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def usual_data_folder() -> Path:
    return platformdirs.user_data_path("clearbayes")


def location(name: str, default: str | Path) -> Path:
    return Path(text(name) or default).expanduser().resolve()


def folder(name: str, default: str | Path) -> Path:
    """Give the folder that a setting names, making it if need be."""
    path = location(name, default)
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ImproperlyConfigured(f"{name}: cannot use {path}: {error.strerror}.") from None
    return path


def stored_secret(path: Path) -> str:
    """Made on first use. Linking a finished file means that two processes starting at once agree."""
    try:
        if not path.exists():
            with tempfile.NamedTemporaryFile("w", dir=path.parent) as file:
                print(secrets.token_urlsafe(50), file=file, flush=True)
                with contextlib.suppress(FileExistsError):
                    os.link(file.name, path)
        return path.read_text().strip()
    except OSError as error:
        raise ImproperlyConfigured(
            f"CLEARBAYES_DATA_DIR: cannot keep a secret key in {path.parent}: {error.strerror}."
        ) from None


def split_url(name: str, schemes: tuple[str, ...], example: str) -> SplitResult:
    with contextlib.suppress(ValueError):
        url = urlsplit(text(name))
        if url.scheme in schemes and url.port != 0 and not url.fragment:
            return url
    raise wrong_url(name, example)


def wrong_url(name: str, example: str) -> ImproperlyConfigured:
    return ImproperlyConfigured(f"{name} must look like {example}.")


def origin(name: str) -> str:
    """As a browser writes it in its Origin header: lower case, and without the usual port."""
    if not text(name):
        return ""
    example = "https://bayes.example.org, with no path"
    url = split_url(name, ("http", "https"), example)
    if not url.hostname or url.path.strip("/") or url.query or url.username or " " in url.netloc:
        raise wrong_url(name, example)
    usual_port = ":443" if url.scheme == "https" else ":80"
    return f"{url.scheme}://{url.netloc.lower().removesuffix(usual_port)}"


def proxy(name: str) -> str:
    value = text(name)
    try:
        return value if value in ("", "*") else str(ipaddress.ip_address(value))
    except ValueError:
        raise ImproperlyConfigured(f"{name} must be one IP address, or *, not “{value}”.") from None


def database_config(name: str, default: Path) -> dict[str, Any]:
    if not text(name):
        return {"ENGINE": "django.db.backends.sqlite3", "NAME": str(default)}
    example = "postgres://user:password@host:5432/name (percent-encode the password) or sqlite:////a/file"
    with contextlib.suppress(ValueError, ImproperlyConfigured), warnings.catch_warnings(action="ignore"):
        config = environ.Env.db_url_config(text(name))
        known = config.get("ENGINE") in ("django.db.backends.sqlite3", "django.db.backends.postgresql")
        if known and config["NAME"] not in ("", ":memory:"):
            if config["ENGINE"].endswith("sqlite3"):
                config["NAME"] = str(Path(config["NAME"]).resolve())
            return config
    raise wrong_url(name, example)


def redis_url(name: str) -> str:
    if text(name):
        url = split_url(name, ("redis", "rediss"), REDIS_EXAMPLE)
        if not url.hostname or not (url.path.strip("/") or "0").isdecimal():
            raise wrong_url(name, REDIS_EXAMPLE)
    return text(name)


def time_zone(name: str) -> str:
    value = text(name, "UTC")
    try:
        return zoneinfo.ZoneInfo(value).key
    except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
        raise ImproperlyConfigured(f"{name} must be a name such as Europe/London, not “{value}”.") from None
