"""An input's evidence, gathered under the words that a person sees."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from classifier.bayes import formulas
from classifier.bayes import words as tokeniser
from classifier.bayes.explain.factors import Cell, Found, Key, dense_counts
from classifier.bayes.explain.terms import ABSENT
from classifier.bayes.model import Counted, Model

RULED_OUT = -1e200  # stands for log 0 where logs are subtracted


@dataclass(frozen=True, eq=False)
class Group:
    """A word with its pairs and n-grams; or a category's value, a number, or Bernoulli's absent words.

    `sort` is word, value, number or absent, and `name` reads "good" or "plan = free". `key` strikes it out.
    `terms` indexes every label's `Working.terms`; each term is listed under one group, the word's own
    first. `logs` is its share of each label's log score, with a pair split between its two words.
    `favours` is the label that it helps most, or None if all alike; `strength` is that label's lead in
    logs over the labels' mean. `seen` is its count in training (0 if only its parts are known).
    """

    column: int
    word: str
    name: str
    sort: str
    times: int
    seen: int | None
    terms: tuple[int, ...]
    logs: np.ndarray
    favours: str | None
    strength: float

    @property
    def key(self) -> Key:
        return self.column, self.word


@dataclass(frozen=True)
class Span:
    """A stretch of a text as typed. `word` is None between words; an ignored word has a `reason`."""

    text: str
    word: str | None = None
    favours: str | None = None
    strength: float = 0.0
    reason: str | None = None


@dataclass(frozen=True)
class Contribution:
    """One step from the prior to the result, in log odds of the winner against a rival.

    `group` is None for the prior. `running` is the sum so far. Either is None once it is infinite:
    `rules_out` names the label that this step ruled out.
    """

    name: str
    group: Group | None
    log_odds: float | None
    running: float | None
    rules_out: str | None = None


@dataclass(frozen=True)
class Flip:
    """Striking out `groups` makes `label` the verdict."""

    groups: tuple[Group, ...]
    label: str


@dataclass
class _Share:
    logs: np.ndarray
    terms: list[int] = field(default_factory=list)
    seen: int | None = 0


def gather(model: Model, cells: Mapping[int, Cell], found: Sequence[Found]) -> Iterator[Group]:
    first_term = 0
    for each in found:
        column = each.part.column
        evidence = model.columns[column].evidence
        shares = _shares(each, first_term)
        first_term += len(each.features)
        occurrences: dict[str, int] = {}
        for word in cells[column].words:
            occurrences[word] = occurrences.get(word, 0) + 1
        sort = "word" if evidence == "words" else str(evidence)
        for word, times in occurrences.items():
            if word in shares:
                name = word if sort == "word" else f"{model.columns[column].name} = {word}"
                yield _group(model, column, word, name, sort, times, shares[word])
        if each.absent is not None:
            logs = np.maximum(formulas.weigh(each.absent, each.absent_weight), RULED_OUT)
            yield _group(model, column, "", ABSENT, "absent", 1, _Share(logs, [first_term], None))
            first_term += 1


def _shares(found: Found, first_term: int) -> dict[str, _Share]:
    shares: dict[str, _Share] = {}
    for index, (logs, sources) in enumerate(
        zip(np.maximum(found.logs, RULED_OUT), found.sources, strict=True)
    ):
        portions: dict[str, float] = {}
        for words, times in Counter(sources).items():
            for word in words:
                portions[word] = portions.get(word, 0.0) + times / (len(sources) * len(words))
        for word, portion in portions.items():
            shares.setdefault(word, _Share(np.zeros(len(logs)))).logs += logs * portion
        owner = shares[sources[0][0]]
        owner.terms.append(first_term + index)
        if not found.rows:
            owner.seen = None
        elif found.features[index] == sources[0][0] or not _is_text(found):
            owner.seen = found.rows[index].total
    return shares


def _is_text(found: Found) -> bool:
    return isinstance(found.part, Counted) and found.part.reading.recipe is not None


def _group(model: Model, column: int, word: str, name: str, sort: str, times: int, share: _Share) -> Group:
    best = int(share.logs.argmax())
    strength = float(np.minimum(share.logs[best] - share.logs, 100.0).mean())
    favours = model.labels[best] if strength > formulas.TIE_TOLERANCE else None
    terms = tuple(share.terms)
    return Group(column, word, name, sort, times, share.seen, terms, share.logs, favours, strength)


def spans(
    text: str,
    punctuation: bool,
    groups: Mapping[str, Group],
    reasons: Mapping[str, str],
    tokeniser_number: int = tokeniser.TOKENISER,
) -> Iterator[Span]:
    done = 0
    for start, end, word in tokeniser.locate(text, punctuation, tokeniser_number):
        if end <= done:
            continue  # one typed character, such as ½, can hold two words
        if start > done:
            yield Span(text[done:start])
        typed, group = text[max(start, done) : end], groups.get(word)
        if group:
            yield Span(typed, word, group.favours, group.strength / group.times)
        else:
            yield Span(typed, word, reason=reasons.get(word))
        done = end
    if done < len(text):
        yield Span(text[done:])


def contributions(
    model: Model, priors: np.ndarray, groups: Sequence[Group], winner: int, rival: int
) -> Iterator[Contribution]:
    steps: list[tuple[str, Group | None, np.ndarray]] = [("prior", None, priors)]
    steps += [(group.name, group, group.logs) for group in groups]
    running: float | None = 0.0
    for name, group, logs in steps:
        out = [label for label in (rival, winner) if logs[label] < RULED_OUT * 1e-20]
        step = None if out else float(logs[winner] - logs[rival])
        running = None if running is None or step is None else running + step
        yield Contribution(name, group, step, running, model.labels[out[0]] if out else None)


def removal_gains(found: Sequence[Found], groups: Sequence[Group]) -> np.ndarray:
    """Groups by labels: how each log score changes when the group is struck out alone.

    Striking a word takes its pairs whole, and under Bernoulli makes it absent.
    """
    places = {group.key: place for place, group in enumerate(groups)}
    gains = np.zeros((len(groups), found[0].logs.shape[1]))
    for each in found:
        logs = np.maximum(each.logs, -1e9)
        if isinstance(each.part, Counted) and each.absent is not None:
            counts = dense_counts(each.rows, gains.shape[1])
            absent = formulas.settle(formulas.log_absent(counts, np.array(each.part.totals), each.alpha))
            logs = logs - np.maximum(formulas.weigh(absent, each.absent_weight), -1e9)
        for row, sources in zip(logs, each.sources, strict=True):
            for words in sources:
                for word in set(words):
                    gains[places[each.part.column, word]] -= row / len(sources)
    return gains


def fewest(
    gains: np.ndarray, scores: np.ndarray, winner: int, verdict_without: Callable[[Sequence[int]], int | None]
) -> tuple[list[int], int] | None:
    """The fewest groups to strike out for another label to win, and that label.

    Against one rival the best groups to take are the strongest, so where words are independent terms
    the result is the true minimum. Every candidate is checked by recalculating.
    """
    pulls = gains - gains[:, [winner]]
    order = np.argsort(-pulls, axis=0, kind="stable")
    ranked = np.take_along_axis(pulls, order, axis=0)
    ahead = np.cumsum(ranked, axis=0) + np.maximum(scores, -1e9) - scores[winner] > formulas.TIE_TOLERANCE
    helpful = (ranked > formulas.TIE_TOLERANCE).sum(axis=0)
    estimates = np.where(ahead.any(axis=0), ahead.argmax(axis=0) + 1, helpful + len(gains))
    best = None
    for rival in [rival for rival in np.lexsort((-scores, estimates)) if helpful[rival]][:3]:
        chosen = order[:, rival].tolist()
        low, high, label = 0, int(helpful[rival]), None
        if best:
            high = min(high, len(best[0]) - 1)
        size = min(int(estimates[rival]), high)
        while low < size <= high:
            if (changed := verdict_without(chosen[:size])) is None:
                low = size
            else:
                best, label, high = (chosen[:size], changed), changed, size - 1
            size = (low + high + 1) // 2 if label is not None else high
    return best
