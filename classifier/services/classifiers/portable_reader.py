"""Reading a portable model's JSON a value at a time, since as one tree it takes many times its size."""

import io
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import IO, Annotated, Any

import polars as pl
from pydantic import BaseModel, Field, StrictFloat, StrictInt, StrictStr, TypeAdapter, ValidationError

from classifier import bayes
from classifier.errors import Refusal

FORMAT = "clearbayes-model"
FORMAT_VERSION = 1
PIECE = 1_000_000
LONGEST_VALUE = 10_000_000
MOST_FIELDS = 100
MOST_WORDS = 5_000_000

Index = Annotated[StrictInt, Field(ge=0, le=9_999)]
Count = Annotated[StrictInt, Field(ge=1, lt=10**12)]
Counts = Annotated[list[tuple[Index, Count]], Field(min_length=1, max_length=bayes.MOST_LABELS)]
Word = Annotated[StrictStr, Field(max_length=bayes.LONGEST_FEATURE)]
Weight = Annotated[StrictFloat, Field(allow_inf_nan=False)]
WORD_COUNT = TypeAdapter(tuple[Index, Word, Counts, Weight | None])
COUNTS = TypeAdapter(Counts)
NOT_SPACE = re.compile(r"[^ \t\r\n]")


class Head(BaseModel, strict=True):
    name: str
    threshold: float = Field(0.0, ge=0, le=1)
    model: dict[str, Any]


@dataclass(frozen=True)
class Document:
    """Of the right shape, but not yet through `bayes.check_model`."""

    name: str
    threshold: float
    model_json: dict[str, Any]
    words: pl.DataFrame


def unusable(fault: str) -> Refusal:
    return Refusal(f"This is not a usable ClearBayes model: {fault}.")


def read(file: IO[bytes], progress: Callable[[int], object]) -> Document:
    scanner = Scanner(io.TextIOWrapper(file, "utf-8-sig"), progress)
    fields: dict[str, Any] = {}
    try:
        for count, _ in enumerate(scanner.members("{", "}")):
            key = scanner.value()
            if not isinstance(key, str) or key in fields or count > MOST_FIELDS:
                raise unusable("its fields are repeated, or too many")
            scanner.expect(":")
            value = _words(scanner) if key == "word_counts" else scanner.value()
            fields[key] = (
                value if key in ("word_counts", "format", "format_version", *Head.model_fields) else None
            )
            if key == "format_version" and fields.get("format") == FORMAT:
                _check_format(fields)
        scanner.expect("")
    except (ValueError, RecursionError):
        raise unusable("it is not whole and valid JSON in UTF-8") from None
    _check_format(fields)
    return _document(fields)


def _check_format(fields: dict[str, Any]) -> None:
    if fields.get("format") != FORMAT:
        raise unusable(f"its “format” is not “{FORMAT}”. Download a model from its API page")
    if fields.get("format_version") != FORMAT_VERSION:
        raise Refusal("This model's format is unknown here. It may come from a newer release of ClearBayes.")


def _document(fields: dict[str, Any]) -> Document:
    try:
        head = Head.model_validate(fields)
    except ValidationError as error:
        raise unusable(f"its “{error.errors()[0]['loc'][0]}” is missing or wrong") from None
    if "word_counts" not in fields:
        raise unusable("it has no “word_counts”")
    return Document(head.name, head.threshold, head.model, fields["word_counts"])


def _words(scanner: "Scanner") -> pl.DataFrame:
    rows = (_row(scanner.value(), number) for number, _ in enumerate(scanner.members("[", "]"), 1))
    frames = [bayes.WORDS_SCHEMA.to_frame()]
    while chunk := list(islice(rows, 20_000)):
        frames.append(pl.DataFrame(chunk, schema=bayes.WORDS_SCHEMA, orient="row"))
    return pl.concat(frames).sort("column", "word")


def _row(value: Any, number: int) -> tuple[int, str, int, str, float | None]:
    if number > MOST_WORDS:
        raise Refusal(f"This model is past the limit of {MOST_WORDS:,} word counts.")
    try:
        column, word, counts, weight = WORD_COUNT.validate_python(value)
    except ValidationError:
        raise unusable(f"word count {number:,} is not [column, word, [[label, count], …], weight]") from None
    return column, word, sum(count for _, count in counts), COUNTS.dump_json(counts).decode(), weight


class Scanner:
    """Steps through JSON's outer brackets, and leaves the values within them to the json module."""

    def __init__(self, file: IO[str], progress: Callable[[int], object]) -> None:
        self.file, self.progress = file, progress
        self.text, self.at, self.done = "", 0, 0
        self.ended = False
        self.decode = json.JSONDecoder().raw_decode

    def more(self) -> bool:
        piece = self.file.read(max(PIECE, len(self.text) - self.at))
        self.text, self.at, self.done = self.text[self.at :] + piece, 0, self.done + len(piece)
        self.ended = not piece
        self.progress(self.done)
        return not self.ended

    def peek(self) -> str:
        """The next character that is not a space, or "" at the end."""
        while not (found := NOT_SPACE.search(self.text, self.at)):
            self.at = len(self.text)
            if not self.more():
                return ""
        self.at = found.start()
        return found[0]

    def expect(self, mark: str) -> None:
        if self.peek() != mark:
            raise ValueError(mark)
        self.at += 1

    def members(self, opening: str, closing: str) -> Iterator[None]:
        """Yields before each member of an object or array, which the caller must then read."""
        self.expect(opening)
        if self.peek() != closing:
            yield
            while self.peek() == ",":
                self.at += 1
                yield
        self.expect(closing)

    def value(self) -> Any:
        self.peek()
        if len(self.text) - self.at < PIECE // 10 and not self.ended:
            self.more()  # or a number at the end of a piece would be cut short
        while True:
            try:
                value, self.at = self.decode(self.text, self.at)
                return value
            except json.JSONDecodeError:
                if len(self.text) - self.at > LONGEST_VALUE or not self.more():
                    raise
