"""The apostrophe that keeps a spreadsheet from running a CSV cell as a formula."""

import re

# Text that only looks escaped is escaped too, so that `unescape` always gives back the original.
_RISKY = re.compile(r"['\s]*[-=+@]|'*[\t\r]")
_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?")

# For any page that offers CSV.
NOTICE = (
    "In CSV, a text that starts with =, +, - or @ gets an apostrophe before it, so that a spreadsheet "
    "does not run it as a formula. XLSX shows every cell as it was written."
)


def _is_risky(text: str) -> bool:
    return bool(_RISKY.match(text)) and not _NUMBER.fullmatch(text)


def escape(text: str) -> str:
    return "'" + text if _is_risky(text) else text


def unescape(text: str) -> str:
    return text[1:] if text.startswith("'") and _is_risky(text[1:]) else text
