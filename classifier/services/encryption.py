"""Encrypting what must be stored and read again. Every key derives from the site's secret key."""

import base64

from cryptography.fernet import Fernet, InvalidToken
from django.utils.crypto import salted_hmac


def encrypt(text: str, *, purpose: str) -> str:
    """Encrypt the text, so that only this site can read it, and only by giving the same purpose."""
    return _cipher(purpose).encrypt(text.encode()).decode()


def decrypt(encrypted: str, *, purpose: str) -> str | None:
    """Give the text back, or None if it was encrypted under another secret key or for another purpose."""
    try:
        return _cipher(purpose).decrypt(encrypted).decode()
    except InvalidToken:
        return None


def digest(text: str) -> str:
    """Hash the text with a key, so that a guess at it cannot be checked without the site's secret key."""
    return salted_hmac("clearbayes.digest", text, algorithm="sha256").hexdigest()


def _cipher(purpose: str) -> Fernet:
    key = salted_hmac("clearbayes.sealing", purpose, algorithm="sha256").digest()
    return Fernet(base64.urlsafe_b64encode(key))
