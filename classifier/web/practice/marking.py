"""Reading a number as a student types it, and telling whether it is right or which slip gave it."""

import math
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal

DRIFT = 0.01  # how far a result may stray when it is worked from rounded figures
TOO_ALIKE = 0.001  # a slip that changes a result by less cannot be told from rounding
FEWEST_DIGITS = 2
UNREADABLE = "Type a fraction such as 3/14, or a decimal such as 0.214."
TOO_ROUGH = "That is near, but too rough. Give three significant digits."
WRONG = "That is not it. Check each count against the table."

_DECIMAL = r"[-+]?(?:[0-9]{1,40}\.?[0-9]{0,40}|\.[0-9]{1,40})(?:e[-+]?[0-9]{1,3})?"
_NUMBER = re.compile(rf"({_DECIMAL})(?:/({_DECIMAL})|(%))?")
_POWER_OF_TEN = re.compile(r"[×x*·]10\^?")


@dataclass(frozen=True)
class Typed:
    """A number, and half a unit of its last digit. A fraction of whole numbers `is_exact`."""

    value: float
    leeway: float = 0.0
    digits: int = FEWEST_DIGITS
    is_exact: bool = False

    def rounds_from(self, value: float) -> bool:
        """Whether it is that value, to as many digits as it has."""
        leeway = self.leeway if self.digits >= FEWEST_DIGITS else 0.0
        return math.isclose(self.value, value, abs_tol=leeway * (1 + 1e-9))

    def drifts_from(self, value: float) -> bool:
        """Whether rounding on the way could have made it of that value."""
        return not self.is_exact and math.isclose(self.value, value, rel_tol=DRIFT)


def read_number(text: str) -> Typed | None:
    """Read 1/7, 0.143, 0,143, 14.3%, 2.1e-4 or 2.1 × 10^-4. Anything else gives None."""
    plain = "".join(unicodedata.normalize("NFKC", text).lower().split())
    plain = plain.translate(str.maketrans("−⁄÷,", "-//."))
    match = _NUMBER.fullmatch(_POWER_OF_TEN.sub("e", plain))
    if match is None:
        return None
    top, bottom, percent = match.groups()
    if bottom is not None:
        if not float(bottom):
            return None
        return Typed(float(top) / float(bottom), is_exact=(top + bottom).isdecimal())
    number = Decimal(top) / 100 if percent else Decimal(top)
    _, digits, exponent = Decimal(top).as_tuple()
    last_place = int(exponent) - 2 if percent else int(exponent)
    return Typed(float(number), float(Decimal("0.5").scaleb(last_place)), len(digits))


def mistake_in(text: str, answer: float, slips: Iterable[tuple[str, float]]) -> str:
    """Say what went wrong, or give "" if the text is the answer. `slips` pairs a message with its result."""
    typed = read_number(text)
    if typed is None:
        return UNREADABLE
    distinct = [slip for slip in slips if not math.isclose(slip[1], answer, rel_tol=TOO_ALIKE)]
    outcomes = [("", answer), *distinct]
    for matches in (typed.rounds_from, typed.drifts_from):
        for message, value in outcomes:
            if matches(value):
                return message
    if typed.value and abs(typed.value - answer) <= typed.leeway:
        return TOO_ROUGH
    return WRONG
