"""Numbers as the calculation writes them. A log of None is log 0."""

import math
from dataclasses import dataclass
from fractions import Fraction

from django.utils.safestring import SafeString

from classifier import bayes
from classifier.bayes.formulas import DECISIVE, TIE_TOLERANCE

LONGEST_FRACTION = 24
ALL_DIGITS = 15
DECIMAL_DIGITS = 4
_LOG_OF_SMALLEST_PLAIN = -9.2  # 0.0001
_LOG_OF_LARGEST_PLAIN = 13.8  # a million
_LOG_OF_HUNDRED = 4.6
_LONGEST_LOG = 1e9
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


@dataclass(frozen=True)
class Figure:
    """A number as it is written, and whether nothing was lost in writing it."""

    text: str
    is_exact: bool = False

    def __str__(self) -> str:
        return self.text

    @property
    def sign(self) -> str:
        return "=" if self.is_exact else "≈"

    @property
    def html(self) -> SafeString:
        """A long fraction may wrap at its stroke, and nowhere else. No figure holds a user's word."""
        if len(self.text) > LONGEST_FRACTION:
            return SafeString(self.text.replace("/", "/<wbr>"))
        return SafeString(self.text)


def raised(power: int) -> str:
    return str(power).translate(_RAISED)


def amount(number: float | Fraction, digits: int = 6) -> str:
    """A count, an α or a measurement: 6, 0.5, 3.5 × 10⁻⁹."""
    if number == int(number) and abs(int(number)) < 10**ALL_DIGITS:
        return str(int(number)).replace("-", "−")
    mantissa, _, power = f"{float(number):.{digits}g}".partition("e")
    mantissa = mantissa.replace("-", "−")
    if not power:
        return mantissa
    if 0 < int(power) < ALL_DIGITS:
        return amount(round(number))
    return f"{mantissa} × 10{raised(int(power))}"


def located(number: float, spread: float) -> str:
    """A mean or an axis's tick, with enough digits to place it among numbers `spread` apart."""
    ratio = abs(number) / spread if spread else 0
    return amount(number, min(max(6, 5 + int(math.log10(min(ratio, 1e20) + 1))), 16))


def decimal(log: float | None, digits: int = DECIMAL_DIGITS) -> str:
    """exp(log), however small or large it is."""
    if log is None:
        return "0"
    if _LOG_OF_SMALLEST_PLAIN < log < _LOG_OF_LARGEST_PLAIN:
        return amount(float(f"{math.exp(log):.{digits}g}"))
    if abs(log) > _LONGEST_LOG:
        return f"exp({logarithm(log)})"
    mantissa, power = bayes.scientific(log)
    if round(mantissa, digits - 1) >= 10:
        mantissa = 1.0
        power += 1
    return f"{mantissa:.{digits}g} × 10{raised(power)}"


def logarithm(log: float | None) -> str:
    """A natural log, to three places."""
    if log is None:
        return "−∞"
    if abs(log) > _LONGEST_LOG:
        return amount(log, DECIMAL_DIGITS)
    return f"{round(log, 3) + 0.0:.3f}".replace("-", "−")


def log_of(exact: Fraction | None) -> float | None:
    """The natural log of a fraction of any size."""
    if not exact:
        return None
    return math.log(exact.numerator) - math.log(exact.denominator)


def figure(exact: Fraction | None, log: float | None, style: str, longest: int = LONGEST_FRACTION) -> Figure:
    """A factor or a score in one of the notations. A fraction of more than `longest` digits is a decimal."""
    if style == "logs":
        return Figure(logarithm(log), is_exact=log is None or exact == 1)
    if style == "fractions" and exact is not None and max(exact.numerator, exact.denominator) < 10**longest:
        return Figure(str(exact), is_exact=True)
    return Figure(decimal(log), is_exact=log is None or _is_short_decimal(exact))


def _is_short_decimal(exact: Fraction | None) -> bool:
    if exact is None or 10**LONGEST_FRACTION % exact.denominator or exact >= 10**LONGEST_FRACTION:
        return False
    return Fraction(f"{float(exact):.{DECIMAL_DIGITS}g}") == exact


def odds(log_odds: float) -> str:
    """How many times likelier the favoured side is: 2, 1.35, 4,800."""
    size = abs(log_odds)
    if size >= _LOG_OF_LARGEST_PLAIN:
        return decimal(size, 2).replace(" × ", "·")
    if size > _LOG_OF_HUNDRED:
        return f"{math.exp(size):,.0f}"
    return f"{math.exp(size):.3g}"


def odds_to_one(log_odds: float) -> str:
    """Odds as a result: 2 to 1 or, where they were rounded, ≈ 1.35 to 1."""
    size = abs(log_odds)
    written = odds(size)
    if size < _LOG_OF_LARGEST_PLAIN:
        rounding = math.log(float(written.replace(",", ""))) - size
        if abs(rounding) <= TIE_TOLERANCE:
            return f"{written} to 1"
    return f"≈ {written} to 1"


def effect(lead: float) -> str:
    """What a word's lead does to the winner's odds: × 2, ÷ 1.35, even, or rules out."""
    if abs(lead) <= TIE_TOLERANCE:
        return "even"
    if abs(lead) >= DECISIVE:
        return "rules out"
    return f"{'×' if lead > 0 else '÷'} {odds(lead)}"
