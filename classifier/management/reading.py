"""The flags that say how to read a file."""

from collections.abc import Callable
from typing import Any

from classifier import tabular

SEPARATORS = {
    "comma": ",",
    "semicolon": ";",
    "tab": "\t",
    "bar": "|",
    "space": " ",
    "none": tabular.NO_SEPARATOR,
}


def add_flags(add: Callable[..., object]) -> None:
    add("--header", choices=["yes", "no"], help="whether the first row names the columns")
    add("--sheet", help="a workbook's sheet")
    add("--separator", choices=SEPARATORS)
    add("--encoding", help="such as utf-8 or cp1252")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark: a point or a comma")


def choices(options: dict[str, Any], **others: Any) -> tabular.Choices:
    return tabular.Choices(
        header={"yes": True, "no": False}.get(options["header"]),
        sheet=options["sheet"],
        separator=SEPARATORS.get(options["separator"]),
        encoding=options["encoding"],
        decimal=options["decimal"],
        **others,
    )
