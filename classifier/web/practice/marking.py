"""Telling whether a student's number is right, or which slip gave it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from classifier.web.practice.typed_numbers import FEWEST_DIGITS, Typed, readings

DRIFT = 0.01  # how far a result may stray when it is worked from rounded figures
TOO_ALIKE = 0.001  # a slip that changes a result by less cannot be told from rounding
PER_CENT = 100
UNREADABLE = "Type a fraction such as 3/14, a sum such as (2+1)/(6+8), or a decimal such as 0.214."
TOO_ROUGH = "That is near, but too rough. Give three significant digits."
NO_PERCENT_SIGN = "That is 100 times too large. If it is a percentage, add the % sign."
WRONG_TOP = "The bottom of the fraction is right, but not the top. Check the count against the table."
WRONG_BOTTOM = "The top of the fraction is right, but not the bottom. Check the total against the table."
WRONG = "That is not it. Check each count against the table."


@dataclass(frozen=True)
class Expected:
    """The right `value`, and `slips` that pair a message with its result.

    A count is never rounded. `halves` has the top and the bottom of a fraction before it is reduced.
    """

    value: float
    slips: Sequence[tuple[str, float]] = ()
    is_count: bool = False
    halves: tuple[float, float] | None = None


def mistake_in(text: str, expected: Expected) -> str:
    """Say what went wrong, or give "" if the text is the answer."""
    mistakes = [_mistake(typed, expected) for typed in readings(text)]
    if "" in mistakes:
        return ""
    return next((mistake for mistake in mistakes if mistake != WRONG), WRONG if mistakes else UNREADABLE)


def _mistake(typed: Typed, expected: Expected) -> str:
    answer = expected.value
    if expected.is_count:
        outcomes = [("", answer), *expected.slips]
        return next((message for message, value in outcomes if math.isclose(typed.value, value)), WRONG)
    slips = [slip for slip in expected.slips if not math.isclose(slip[1], answer, rel_tol=TOO_ALIKE)]
    if _rounds_from(typed, answer):
        return ""
    for message, value in slips:
        if _rounds_from(typed, value):
            return message
    if _drifts_from(typed, answer):
        return ""
    if typed.value and abs(typed.value - answer) <= typed.leeway:
        return TOO_ROUGH
    if typed.leeway and _rounds_from(typed, answer * PER_CENT):
        return NO_PERCENT_SIGN
    for message, value in slips:
        if _drifts_from(typed, value):
            return message
    if typed.halves and expected.halves:
        (top, bottom), (right_top, right_bottom) = typed.halves, expected.halves
        if math.isclose(bottom, right_bottom):
            return WRONG_TOP
        if math.isclose(top, right_top):
            return WRONG_BOTTOM
    return WRONG


def _rounds_from(typed: Typed, value: float) -> bool:
    """Whether it is that value, to as many digits as it has. One digit must be the value exactly."""
    leeway = typed.leeway if typed.digits >= FEWEST_DIGITS else 0.0
    return math.isclose(typed.value, value, abs_tol=leeway * (1 + 1e-9))


def _drifts_from(typed: Typed, value: float) -> bool:
    """Whether rounding on the way could have made it of that value."""
    return not typed.is_exact and math.isclose(typed.value, value, rel_tol=DRIFT)
