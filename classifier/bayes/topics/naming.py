"""Making a topic's name from its telling phrases, such as “Transfer: declined, cancel”."""

from collections.abc import Iterator, Sequence
from itertools import count

from classifier.bayes.topics import phrases
from classifier.bayes.topics.plain_words import LINKS, NEGATIONS

UNNAMED = "Mixed"
MOST_DETAILS = 2
FEWEST_FOR_A_DETAIL = 3  # texts
# Shares of a topic's texts: to be a detail in its name, to be the only one, and to be what it is about.
DETAIL_SHARE = 0.08
LONE_DETAIL_SHARE = 0.25
SUBJECT_SHARE = 0.45
# A longer phrase leads in place of its word if it has this share of the word's texts.
FULLER_SHARE = 0.35


def name(telling: Sequence[tuple[str, float]], size: int, taken: set[str]) -> str:
    """Give the shortest clear name that is not `taken`. Each phrase has its share of `size` texts."""
    least_share = max(DETAIL_SHARE, FEWEST_FOR_A_DETAIL / size)
    found = next(each for each in _candidates(telling, least_share) if each.casefold() not in taken)
    return found[0].upper() + found[1:]


def _candidates(telling: Sequence[tuple[str, float]], least_share: float) -> Iterator[str]:
    names = list(_from_phrases(telling, least_share)) if telling else [UNNAMED]
    yield from names
    yield from (f"{names[0]} {number}" for number in count(2))


def _from_phrases(telling: Sequence[tuple[str, float]], least_share: float) -> Iterator[str]:
    lead, lead_share = telling[0]
    for phrase, share in telling[1:]:
        if phrases.stems(lead) < phrases.stems(phrase) and share >= FULLER_SHARE * telling[0][1]:
            lead = phrase
    is_subject = lead_share >= SUBJECT_SHARE
    others = [
        (phrase, share) for phrase, share in telling if not phrases.stems(phrase) <= phrases.stems(lead)
    ]
    common = [phrase for phrase, share in others if share >= least_share]
    details = common + [phrase for phrase, share in others if share < least_share]
    details = [_without(lead, phrase) for phrase in details]
    if len(common) == 1 and dict(others)[common[0]] < LONE_DETAIL_SHARE:
        common = []  # alone, it would seem to be what the whole topic is about
    wanted = max(min(len(common), MOST_DETAILS), 0 if is_subject else 1)
    for size in range(min(wanted, len(details)), len(details) + 1):
        rest = ", ".join(details[:size])
        yield (": " if is_subject else ", ").join(filter(None, [lead, rest]))


def _without(lead: str, phrase: str) -> str:
    """“Change my PIN” is just “change” after “PIN”."""
    said = phrases.stems(lead)
    kept = [word for word in phrase.split() if not phrases.stems(word) & said]
    if len(kept) == len(phrase.split()):
        return phrase
    return " ".join(word for word in kept if word not in LINKS - NEGATIONS)
