"""One smoothed fraction written out, from its counts to its value: (1+1)/(6+8) = 1/7."""

from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from html import escape

from django.utils.safestring import SafeString

from classifier import bayes
from classifier.web.calculations import notation
from classifier.web.calculations.notation import Figure

_LONGEST_UNBROKEN = 16  # characters; a longer fraction may wrap at its stroke, and nowhere else


@dataclass(frozen=True)
class Sum:
    """A fraction's counts. `count` stands apart from what is `before` and `after` it, to be a link."""

    before: str
    count: int
    after: str
    result: Figure
    sign: str


@dataclass(frozen=True)
class Factor:
    """A term's factor for one label. `url` leads to the examples behind the label's count.

    `own` is that count where the fraction holds the other labels' instead. A factor with no `sum` is a
    density, or a product of many.
    """

    result: Figure
    sum: Sum | None = None
    url: str = ""
    own: int | None = None

    def __str__(self) -> SafeString:
        """As HTML. A page has hundreds of these, and they hold no word of a user's."""
        result = f"<b>{self.result.html}</b>"
        if self.sum is None:
            return SafeString(result if self.result.is_exact else f"≈ {result}")
        count = str(self.sum.count)
        aside = ""
        if self.own is None:
            count = self._linked(count)
        else:
            aside = f'<span class="help">{self._linked(f"{self.own} in this label")}</span>'
        counts = f'<span class="sum">{self.sum.before}{count}{self.sum.after}</span>'
        return SafeString(f'{counts} <span class="sum">{self.sum.sign} {result}</span>{aside}')

    def _linked(self, text: str) -> str:
        return f'<a href="{escape(self.url)}">{text}</a>' if self.url else text


def factor_of(term: bayes.Term, style: str, longest: int, url: str = "") -> Factor:
    """Write a term's factor in a notation, as a fraction if it has no more than `longest` digits."""
    if term.ratio is None:
        return Factor(notation.figure(term.exact, term.plain_log, style, longest))
    own = term.count if term.ratio.inverted else None
    written = _sum_of(term.ratio, style, longest, term.plain_log, is_by_rule(term))
    return Factor(written.result, written, url, own)


def factor_of_ratio(ratio: bayes.Ratio, style: str) -> Factor:
    """Write a fraction that is no term of its own, such as an absent word's."""
    written = _sum_of(ratio, style, notation.LONGEST_FRACTION, notation.log_of(ratio.value), False)
    return Factor(written.result, written)


def halves(ratio: bayes.Ratio) -> tuple[str, str]:
    """The top and the bottom of a fraction, unreduced."""
    alpha = notation.amount(ratio.alpha, notation.ALL_DIGITS)
    counted = f"{ratio.count}+{alpha}"
    total = f"{ratio.total}+{ratio.size}" if ratio.alpha == 1 else f"{ratio.total}+{alpha}×{ratio.size}"
    if ratio.inverted:
        return total, counted
    return counted, total


def is_by_rule(term: bayes.Term) -> bool:
    """With α = 0, a fraction can divide by zero, and complement then sets the other labels' factors to 0."""
    ratio = term.ratio
    if ratio is None or ratio.alpha:
        return False
    return not ratio.total or (ratio.inverted and (not ratio.count or not term.exact))


@lru_cache(maxsize=4096)
def _sum_of(ratio: bayes.Ratio, style: str, longest: int, log: float | None, by_rule: bool) -> Sum:
    """The features of a text share a few counts, so most of these are written once."""
    result = notation.figure(ratio.value if log is not None else Fraction(0), log, style, longest)
    top, bottom = halves(ratio)
    stroke = "/<wbr>" if len(top + bottom) > _LONGEST_UNBROKEN else "/"
    count = str(ratio.count)
    if ratio.inverted:
        before = f"({top}){stroke}("
        after = f"{bottom.removeprefix(count)})"
    else:
        before = "("
        after = f"{top.removeprefix(count)}){stroke}({bottom})"
    if style == "logs":
        before = f"ln({before}"
        after = f"{after})"
    return Sum(before, ratio.count, after, result, "counts as" if by_rule else result.sign)
