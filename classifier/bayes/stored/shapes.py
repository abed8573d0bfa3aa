"""The JSON of a stored model, and how older formats of it are read.

Each shape has the fields of the dataclass of the same name. To add a field, give the dataclass the default
for new versions, and give its shape one line with the value that versions stored without it behave by:

    tokeniser: Annotated[int, Before(1)]

The first field added after a release raises `FORMAT`, so that the release refuses what it cannot read.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, is_dataclass
from functools import cache
from typing import Annotated, Any, TypedDict, TypeVar, get_args, get_origin, get_type_hints, is_typeddict

FORMAT = 2

_Built = TypeVar("_Built")


@dataclass(frozen=True)
class Before:
    """What a field is taken to hold in JSON that was stored before the field existed."""

    value: Any


class SettingsJson(TypedDict):
    preset: str
    alpha: float | None
    event_model: str | None
    priors: str | dict[str, float]
    pairs: bool
    presence: bool
    stop_words: list[str]
    whole_text: Annotated[bool, Before(True)]
    meaning: Annotated[bool, Before(False)]
    left_out: Annotated[list[int], Before([])]


class ColumnJson(TypedDict):
    name: str
    kind: str


class RecipeJson(TypedDict):
    pairs: bool
    presence: bool
    punctuation: bool
    ends: bool
    ngrams: list[int]
    stop_words: list[str]
    tokeniser: Annotated[int, Before(1)]
    cuts_mail: Annotated[bool, Before(False)]


class ReadingJson(TypedDict):
    column: int
    event_model: str
    alpha: float
    recipe: RecipeJson | None
    edges: list[float] | None
    damping: float
    short_text: Annotated[float, Before(0.0)]


class CountedJson(TypedDict):
    reading: ReadingJson
    size: int
    totals: list[int]
    spectrum: list[list[list[int]]]
    weight: float


class GaussianJson(TypedDict):
    column: int
    centre: float
    scale: float
    sizes: list[int]
    means: list[float]
    squares: list[float]
    weight: float


class MeaningJson(TypedDict):
    encoder: str
    digest: str
    dimensions: int
    weight: float
    slopes: str
    offsets: list[float]
    landmarks: str


class ModelJson(TypedDict):
    settings: SettingsJson
    columns: list[ColumnJson]
    labels: list[str]
    examples: list[int]
    counted: list[CountedJson]
    gaussians: list[GaussianJson]
    biases: list[float]
    notes: list[str]
    format: int
    tokeniser: int
    meaning: Annotated[MeaningJson | None, Before(None)]
    familiar_from: Annotated[float | None, Before(None)]


def read(kind: Callable[..., _Built], shape: type, data: Mapping[str, Any]) -> _Built:
    """Build a dataclass, and those within it, from JSON of the given shape in any format so far."""
    field_types = _hints(kind)
    field_shapes = _hints(shape)
    values = {}
    for name, value in {**_older_values(shape), **data}.items():
        inner_kind = _class_within(field_types[name])
        if inner_kind is None:
            values[name] = frozen(value)
        elif get_origin(field_types[name]) is tuple:
            inner_shape = _class_within(field_shapes[name])
            values[name] = tuple(read(inner_kind, inner_shape, item) for item in value)
        elif value is None and type(None) in get_args(field_types[name]):
            values[name] = None
        else:
            values[name] = read(inner_kind, _class_within(field_shapes[name]), value)
    return kind(**values)


def frozen(data: Any) -> Any:
    """Give JSON tuples in place of its lists."""
    if isinstance(data, list):
        return tuple(map(frozen, data))
    if isinstance(data, dict):
        return {key: frozen(value) for key, value in data.items()}
    return data


def thawed(data: Any) -> Any:
    """Give JSON lists in place of its tuples."""
    if isinstance(data, tuple):
        return list(map(thawed, data))
    if isinstance(data, Mapping):
        return {key: thawed(value) for key, value in data.items()}
    return data


@cache
def _hints(kind: Any) -> dict[str, Any]:
    return get_type_hints(kind)


@cache
def _older_values(shape: type) -> dict[str, Any]:
    hints = get_type_hints(shape, include_extras=True)
    return {name: get_args(hint)[1].value for name, hint in hints.items() if get_origin(hint) is Annotated}


@cache
def _class_within(hint: Any) -> Any:
    """The dataclass or shape in a type such as `tuple[Counted, ...]` or `RecipeJson | None`, if any."""
    candidates = (hint, *get_args(hint))
    return next((each for each in candidates if is_dataclass(each) or is_typeddict(each)), None)
