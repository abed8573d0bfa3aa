"""Learning which lines are signatures, banners and disclaimers, from the way in which they recur."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from itertools import dropwhile, takewhile

from classifier.mail import cutting, phrases, recurring
from classifier.mail.lines import is_prose

MOST_LINES = 1_000
_LONGEST_TEXT = 20_000
_LINES_AT_THE_TOP = 5
_LINES_AT_THE_END = 20
_FEWEST_ACROSS_LABELS = 4
_FEWEST_OF_A_SENDER = 3
_FEWEST_SENDERS = 5
_FEWEST_WORDS = 2
_FEWEST_WORDS_IN_A_BANNER = 8
_FEWEST_WORDS_IN_A_NOTICE = 12
_DEVIATIONS = 3
_SLIGHT_LEANING = 0.1  # χ² for each message, which in many messages is more than chance and yet says little


@dataclass(frozen=True)
class Letter:
    """A message's own lines by digest, in order, with its label and its sender where they are known."""

    lines: dict[str, str]
    label: Hashable | None = None
    sender: str = ""

    @classmethod
    def read(cls, text: str, label: Hashable | None = None, sender: str = "") -> "Letter":
        lines = cutting.own_lines(text[:_LONGEST_TEXT])
        edges = lines[:_LINES_AT_THE_TOP] + lines[_LINES_AT_THE_TOP:][-_LINES_AT_THE_END:]
        return cls({recurring.digest(line): line.strip() for line in edges}, label, sender.casefold())


def across_labels(letters: Iterable[Letter]) -> list[str]:
    """Find the lines that recur whatever the label is, commonest first. "Topic: Billing" is not one."""
    labelled = _distinct(letter for letter in letters if letter.label is not None)
    everywhere = Counter(letter.label for letter in labelled)
    labels: defaultdict[str, Counter[Hashable]] = defaultdict(Counter)
    texts = {}
    for digest, letter in _beside_other_words(labelled, _FEWEST_ACROSS_LABELS):
        labels[digest][letter.label] += 1
        texts[digest] = letter.lines[digest]
    found = [digest for digest in labels if _says_nothing(texts[digest], labels[digest], everywhere)]
    return sorted(found, key=lambda digest: (-labels[digest].total(), digest))


def across_senders(letters: Iterable[Letter]) -> list[str]:
    """Find the long lines that are in half of all senders' mail, as the banner of one's own gateway is."""
    signed = _distinct(letter for letter in letters if letter.sender)
    senders = defaultdict(set)
    for digest, letter in _beside_other_words(signed, _FEWEST_SENDERS):
        if len(letter.lines[digest].split()) >= _FEWEST_WORDS_IN_A_BANNER:
            senders[digest].add(letter.sender)
    fewest = max(_FEWEST_SENDERS, len({letter.sender for letter in signed}) / 2)
    return sorted(digest for digest, own in senders.items() if len(own) >= fewest)


def of_senders(letters: Iterable[Letter]) -> list[str]:
    """Find the lines that end half of one sender's mail, commonest first."""
    by_sender = defaultdict(list)
    for letter in _distinct(letter for letter in letters if letter.sender):
        by_sender[letter.sender].append(letter)
    found: Counter[str] = Counter()
    for own in by_sender.values():
        fewest = max(_FEWEST_OF_A_SENDER, len(own) / 2)
        repeated = _repeated(own, fewest)
        endings = Counter(digest for letter in own for digest in _ending(letter, repeated))
        found.update({digest: times for digest, times in endings.items() if times >= fewest})
    return sorted(found, key=lambda digest: (-found[digest], digest))


def _distinct(letters: Iterable[Letter]) -> list[Letter]:
    """A mail that was sent twice is no more evidence than one."""
    return list({tuple(letter.lines): letter for letter in letters}.values())


def _repeated(letters: Sequence[Letter], fewest: float) -> set[str]:
    times = Counter(digest for letter in letters for digest in letter.lines)
    return {digest for digest, count in times.items() if count >= fewest}


def _has_other_words(letter: Letter, repeated: Set[str]) -> bool:
    """Whether a message says something of its own, beyond a subject."""
    others = (place for place, digest in enumerate(letter.lines) if digest not in repeated)
    texts = list(letter.lines.values())
    return any(place > 0 or is_prose(texts[place]) for place in others)


def _beside_other_words(letters: Sequence[Letter], fewest: int) -> Iterator[tuple[str, Letter]]:
    """Each use of a repeated line that could have been added to a message: no subject, and not "I…"."""
    repeated = _repeated(letters, fewest)
    for letter in letters:
        if not _has_other_words(letter, repeated):
            continue
        for place, (digest, text) in enumerate(letter.lines.items()):
            fewest_words = _FEWEST_WORDS if place else _FEWEST_WORDS_IN_A_BANNER
            is_candidate = digest in repeated and len(text.split()) >= fewest_words
            if is_candidate and not phrases.FIRST_PERSON.search(text):
                yield digest, letter


def _says_nothing(line: str, labels: Counter[Hashable], everywhere: Counter[Hashable]) -> bool:
    """Whether no label has most of a line's uses and, unless it is long, they pass Pearson's χ² test."""
    uses = labels.total()
    shares = {label: everywhere[label] / everywhere.total() for label in labels}
    if uses < _FEWEST_ACROSS_LABELS or any(labels[each] / uses >= (1 + shares[each]) / 2 for each in labels):
        return False
    if len(line.split()) >= _FEWEST_WORDS_IN_A_NOTICE:
        return True
    chi_squared = sum(count**2 / (uses * shares[label]) for label, count in labels.items()) - uses
    freedom = len(everywhere) - 1
    return chi_squared <= freedom + _DEVIATIONS * math.sqrt(2 * freedom) + _SLIGHT_LEANING * uses


def _ending(letter: Letter, repeated: Set[str]) -> list[str]:
    """The repeated lines at the end, from the first that is no sentence. A complaint may be repeated too."""
    if not _has_other_words(letter, repeated):
        return []
    ending = list(takewhile(repeated.__contains__, reversed(letter.lines)))[::-1]
    signature = dropwhile(lambda digest: is_prose(letter.lines[digest]), ending)
    return [digest for digest in signature if not _is_a_forms_answer(letter.lines[digest])]


def _is_a_forms_answer(line: str) -> bool:
    return bool(phrases.FIELD.fullmatch(line)) and not phrases.CONTACT.search(line)
