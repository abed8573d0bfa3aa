"""The addresses of Redis and of the mail server, in the forms that their libraries take."""

import ssl
from collections.abc import Callable
from typing import Any
from urllib.parse import parse_qsl, unquote

import environ
from django.core.exceptions import ImproperlyConfigured

from nbsite import environment

# Without these, a frozen Redis holds a request for most of a minute.
REDIS_PATIENCE = {"socket_timeout": 2, "socket_connect_timeout": 2}
MAIL_PORTS = {"smtp": 25, "smtp+tls": 587, "smtp+ssl": 465, "consolemail": None}


def _certificate_rule(text: str) -> ssl.VerifyMode:
    return ssl.VerifyMode[f"CERT_{text.upper().removeprefix('CERT_')}"]


def _switch(text: str) -> bool:
    return environment.SWITCHES[text.lower()]


REDIS_OPTIONS: dict[str, Callable[[str], Any]] = {
    "db": int,
    "socket_timeout": float,
    "socket_connect_timeout": float,
    "socket_keepalive": _switch,
    "retry_on_timeout": _switch,
    "health_check_interval": int,
}
REDIS_TLS_OPTIONS: dict[str, Callable[[str], Any]] = {
    "ssl_cert_reqs": _certificate_rule,
    "ssl_check_hostname": _switch,
    "ssl_ca_certs": str,
    "ssl_ca_path": str,
    "ssl_certfile": str,
    "ssl_keyfile": str,
    "ssl_password": str,
    "ssl_ciphers": str,
}


def redis(name: str) -> tuple[str, dict[str, Any]]:
    """Split Redis's URL into an address with no query, and the options of a connection."""
    url = environment.split_url(name, ("redis", "rediss"), environment.REDIS_EXAMPLE)
    options: dict[str, Any] = dict(REDIS_PATIENCE)
    readers = REDIS_OPTIONS
    if url.scheme == "rediss":
        options["ssl_cert_reqs"] = ssl.CERT_REQUIRED  # Celery's default checks no certificate
        readers = readers | REDIS_TLS_OPTIONS
    for option, value in parse_qsl(url.query):
        if option not in readers:
            raise ImproperlyConfigured(
                f"{name} takes only these options after the “?”: {', '.join(readers)}."
            )
        try:
            options[option] = readers[option](value)
        except (ValueError, KeyError):
            raise ImproperlyConfigured(f"{name} has a value for {option} that cannot be used.") from None
    database = options.pop("db", url.path.strip("/") or 0)
    server = url.netloc.replace(";", "%3B")  # to Celery, a semicolon begins a second address
    return f"{url.scheme}://{server}/{database}", options


def mail(name: str) -> dict[str, Any]:
    """Give Django's mail settings. A plus in an option is a plus, as mail addresses have them."""
    url = environment.split_url(name, tuple(MAIL_PORTS), "smtp+tls://user:password@host:587")
    config = environ.Env.email_url_config(url._replace(query=url.query.replace("+", "%2B")).geturl())
    config["DEFAULT_FROM_EMAIL"] = config.pop("OPTIONS", {}).get("FROM") or f"clearbayes@{url.hostname}"
    config["EMAIL_PORT"] = url.port or MAIL_PORTS[url.scheme]
    config["EMAIL_HOST_USER"] = unquote(url.username or "")
    config["EMAIL_HOST_PASSWORD"] = unquote(url.password or "")
    return {setting: value for setting, value in config.items() if value}
