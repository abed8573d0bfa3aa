"""`model_files.Scanner`, for programs that read a large JSON document with it."""

import json
import re
from collections.abc import Callable, Iterator
from typing import IO, Any

from classifier.bayes.stored.model_file import LONGEST_VALUE, PIECE

NOT_SPACE = re.compile(r"[^ \t\r\n]")


class Scanner:
    """Steps through JSON's outer brackets, and leaves the values within them to the json module."""

    def __init__(self, file: IO[str], progress: Callable[[int], object]) -> None:
        self.file = file
        self.progress = progress
        self.text = ""
        self.at = 0
        self.done = 0
        self.ended = False
        self.decode = json.JSONDecoder().raw_decode

    def more(self) -> bool:
        piece = self.file.read(max(PIECE, len(self.text) - self.at))
        self.text = self.text[self.at :] + piece
        self.at = 0
        self.done += len(piece)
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
