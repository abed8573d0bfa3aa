"""Lines that a version has learnt to be signatures, banners or disclaimers. It knows them by digest."""

import hashlib
import re
from collections.abc import Set

from classifier.mail.lines import Line, is_prose, kept, mark, said

DIGEST_LENGTH = 12
_FEWEST_WORDS_AROUND_AN_ADDRESS = 6
_MAIL_ADDRESS = re.compile(r"[^\s@]{1,64}@\S+")


def digest(line: str) -> str:
    """Identify a line in any case and spacing. A banner is the same whichever sender's address it names."""
    words = line.casefold().split()
    evened = " ".join(words)
    if "@" in evened and len(words) >= _FEWEST_WORDS_AROUND_AN_ADDRESS:
        evened = _MAIL_ADDRESS.sub("@", evened)
    return hashlib.sha256(evened.encode(errors="replace")).hexdigest()[:DIGEST_LENGTH]


def mark_recurring(lines: list[Line], learnt: Set[str]) -> None:
    """Cut the learnt lines, unless they are all that the message says. One that was a guess is no longer."""
    open_to_doubt = (line for line in lines if not line.is_blank and (line.is_guess or not line.cut_as))
    found = [line for line in open_to_doubt if digest(line.text) in learnt]
    for line in found:
        line.is_guess = False
    fresh = kept(found)
    cut = set(map(id, fresh))
    others = said(line for line in lines if id(line) not in cut)
    if not others:
        return
    may_be_only_a_subject = len(kept(lines)) - len(fresh) == 1 and not is_prose(others[0].text)
    if may_be_only_a_subject and others[0] is kept(lines)[0]:
        fresh = [line for line in fresh if not is_prose(line.text)]
    mark(fresh, "recurring line")
