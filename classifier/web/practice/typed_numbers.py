"""Reading a number, or a sum that gives one, as a student types it."""

import ast
import math
import operator
import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal

FEWEST_DIGITS = 2
LONGEST = 400

_DECIMAL = r"(?:[0-9]{1,40}\.?[0-9]{0,40}|\.[0-9]{1,40})(?:e[-+]?[0-9]{1,3})?"
_NUMBER = re.compile(rf"([-+]?{_DECIMAL})(%?)")
_SUM = re.compile(r"[-+*/^()0-9.e]+")
_POWER_OF_TEN = re.compile(r"(?<=[0-9])\*10(?:\^|(?=-))")
_RAISED = re.compile("[⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+")
_THOUSANDS = re.compile(r"(?<![0-9.,])[1-9][0-9]{0,2}(?:,[0-9]{3})+(?![0-9,])")
_SIGNS = str.maketrans("−⁄÷×x·[]", "-//***()")
_OPERATIONS: dict[type, Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,
}


@dataclass(frozen=True)
class Typed:
    """A number, and half a unit of its last digit. A sum of whole numbers `is_exact`.

    `halves` has the top and the bottom of a fraction, as they were typed.
    """

    value: float
    leeway: float = 0.0
    digits: int = FEWEST_DIGITS
    is_exact: bool = False
    halves: tuple[float, float] | None = None


def readings(text: str) -> list[Typed]:
    """Read 1/7, (1+1)/(6+8), 0.143, 0,143, 14.3%, 2.1e-4 or 2.1 × 10^-4. Anything else gives no reading.

    A comma may part thousands or be a decimal mark, so `1,200` has two readings.
    """
    if len(text) > LONGEST:
        return []
    plain = unicodedata.normalize("NFKC", _RAISED.sub(r"^\g<0>", text)).lower()
    plain = "".join(plain.split()).translate(_SIGNS)
    without_thousands = _THOUSANDS.sub(lambda number: number[0].replace(",", ""), plain)
    spellings = dict.fromkeys(each.replace(",", ".") for each in (without_thousands, plain))
    found = (_number(spelling) or _sum(spelling) for spelling in spellings)
    return [typed for typed in found if typed and math.isfinite(typed.value + typed.leeway)]


def _number(text: str) -> Typed | None:
    match = _NUMBER.fullmatch(_POWER_OF_TEN.sub("e", text))
    if match is None:
        return None
    number = Decimal(match[1]).scaleb(-2 if match[2] else 0)
    _, digits, last_place = number.as_tuple()
    return Typed(float(number), float(Decimal("0.5").scaleb(int(last_place))), len(digits))


def _sum(text: str) -> Typed | None:
    """Python's parser gives the sum's shape, and nothing in it is run."""
    if not _SUM.fullmatch(text):
        return None
    numbers = re.findall(_DECIMAL, text)
    places = iter(range(len(numbers)))
    shape = re.sub(_DECIMAL, lambda _: f" n{next(places)} ", text).replace("^", "**")
    try:
        tree = ast.parse(shape.strip(), mode="eval").body
        halves = None
        if isinstance(tree, ast.BinOp) and isinstance(tree.op, ast.Div):
            halves = _value(tree.left, numbers), _value(tree.right, numbers)
        return Typed(_value(tree, numbers), is_exact=all(map(str.isdecimal, numbers)), halves=halves)
    except (SyntaxError, ValueError, ArithmeticError, MemoryError):  # the last is the parser's "too complex"
        return None


def _value(node: ast.expr, numbers: Sequence[str]) -> float:
    match node:
        case ast.Name(id=name):
            return float(numbers[int(name.removeprefix("n"))])
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return -_value(operand, numbers)
        case ast.BinOp(left=left, op=sign, right=right) if type(sign) in _OPERATIONS:
            return _OPERATIONS[type(sign)](_value(left, numbers), _value(right, numbers))
    raise ValueError("not arithmetic")
