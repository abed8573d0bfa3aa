"""Records to rows. The work is done a column at a time, so that a clean column costs no loop in Python."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import repeat

from classifier.columns import Cells
from classifier.errors import Refusal
from classifier.tabular.answers.cells import AnswerReader, Faults, without_spaces
from classifier.tabular.formula_escaping import unescape
from classifier.tabular.layout import BadRow, Layout, Row
from classifier.tabular.limits import Limits
from classifier.tabular.names import SURROGATE, quote
from classifier.tabular.numbers import PLAIN, respell
from classifier.tabular.source import Broken, Record

_new_row = partial(tuple.__new__, Row)


class RowMaker:
    def __init__(self, layout: Layout, limits: Limits) -> None:
        self.layout = layout
        self.limits = limits
        self.width = len(layout.names)
        self.heading = list(layout.heading) if self.width > 1 else []
        # A row that stops before its label may be half of a broken line, or may have lost a cell.
        places = [layout.names.index(name) for question in layout.questions for name in question.columns]
        self.needed = max(max(places) + 1, 2) if places else self.width
        self.short = self.first_short = 0
        self.readers = [AnswerReader(question, layout.yes_no) for question in layout.questions]

    def warnings(self) -> Iterator[str]:
        if self.short:
            which = f"{self.short:,}, the first at {self.layout.source.unit} {self.first_short}"
            yield f"Rows with fewer than {self.width} cells ({which}) were read as ending in blanks."
        for reader in self.readers:
            yield from reader.warnings()

    def make(self, records: list[Record], lenient: bool = False) -> tuple[list[Row], list[BadRow]]:
        """The good rows and the bad ones. When lenient, a bad row is among both."""
        layout, faults = self.layout, Faults()
        lines = [line for line, _ in records]
        fitted, misfits = self._fit(records, faults, lenient)
        written = dict(zip(layout.names, zip(*fitted, strict=True), strict=True))
        raw = [self._clean(column, lines, faults) for column in written.values()]
        by_name = dict(zip(layout.names, raw, strict=True))
        cells = [
            self._numbers(column.name, by_name[column.name], {} if column.name in layout.removed else faults)
            if column.is_number
            else without_spaces(by_name[column.name])
            for column in layout.columns
        ]
        answered = [
            reader.read([by_name[name] for name in question.columns], written[question.columns[0]], faults)
            for reader, question in zip(self.readers, layout.questions, strict=True)
        ]
        answers = zip(*answered, strict=True) if answered else repeat(())
        fields = zip(lines, zip(*cells, strict=True), answers, zip(*raw, strict=True), strict=False)
        rows: list[Row] = list(map(_new_row, fields))
        for place, misfit in misfits.items():
            rows[place] = rows[place]._replace(raw=self._squeezed(misfit))
        bad = [
            BadRow(lines[place], "; ".join(reasons), misfits.get(place, rows[place].raw), layout.source.unit)
            for place, reasons in sorted(faults.items())
        ]
        if faults and not lenient:
            rows = [row for place, row in enumerate(rows) if place not in faults]
        return rows, bad

    def _fit(
        self, records: list[Record], faults: Faults, lenient: bool
    ) -> tuple[list[list[str]], dict[int, Cells]]:
        """Every record at the table's width. One that does not fit is blank: its cells may have shifted.

        When lenient, one that only stops early keeps the cells that it has.
        """
        width, margin = self.width, self.layout.margin
        last = self.heading[-1] if self.heading else None
        fitted = [cells for _, cells in records]
        misfits: dict[int, Cells] = {}
        for place, cells in enumerate(fitted):
            if len(cells) == width and type(cells) is list and not margin and cells[-1] != last:
                continue
            if reason := self._misfit(cells):
                faults[place] = [reason]
                shown = cells if any(cells[:margin]) else cells[margin:]
                misfits[place] = tuple(_printable(cell) or None for cell in shown)
                stops_early = not isinstance(cells, Broken) and len(cells) < margin + width
                kept = cells[margin:] if lenient and stops_early else []
                fitted[place] = kept + [""] * (width - len(kept))
            else:
                lacking = margin + width - len(cells)
                fitted[place] = cells[margin : margin + width] + [""] * lacking
                if lacking > 0:
                    self.short, self.first_short = self.short + 1, self.first_short or records[place][0]
        return fitted, misfits

    def _misfit(self, cells: list[str]) -> str | None:
        margin, end = self.layout.margin, self.layout.margin + self.width
        if isinstance(cells, Broken):
            return cells.reason
        if "".join(cells[:margin]).strip():
            return "it has a value to the left of the table"
        count = max(len(cells) - margin, 0)
        if count < self.needed:
            return f"it has only {count} of the {self.width} cells; add the rest, even if they are empty"
        if "".join(cells[end:]).strip():
            quotes = "put quotes around a cell that holds the separator, or " if self.layout.separator else ""
            return f"it has {count:,} cells, not {self.width}; {quotes}name the extra column"
        # Files joined end to end each bring a header, and often a byte-order mark.
        written = [cell.removeprefix("\ufeff").strip('"') for cell in cells[margin:end]]
        return "it repeats the header" if self.heading in (written, cells[margin:end]) else None

    def _squeezed(self, cells: Cells) -> Cells:
        """A misfit's cells at the table's width, with any that are left over joined in the last."""
        last = (self.layout.separator or " ").join(cell or "" for cell in cells[self.width - 1 :])
        return (*cells[: self.width - 1], *[None] * (self.width - 1 - len(cells)), last or None)

    def _clean(self, column: Sequence[str], lines: list[int], faults: Faults) -> Cells:
        joined = "\n".join(column)
        if len(joined) * 4 > self.limits.cell_bytes:
            self._check_sizes(column, lines)
        if not _is_unicode(joined):
            reason = f"it is not {self.layout.encoding or 'readable'} text; check the encoding"
            for place, cell in enumerate(column):
                if SURROGATE.search(cell) and reason not in faults.setdefault(place, []):
                    faults[place].append(reason)
            column = list(map(_printable, column))
        elif "\0" in joined:
            column = list(map(_printable, column))
        if self.layout.separator and "'" in joined:
            column = [unescape(cell) if cell[:1] == "'" else cell for cell in column]
        return column if all(column) else [cell or None for cell in column]

    def _check_sizes(self, column: Sequence[str], lines: list[int]) -> None:
        most = self.limits.cell_bytes
        if max(map(len, column)) * 4 > most:
            for line, cell in zip(lines, column, strict=True):
                if len(cell.encode(errors="replace")) > most:
                    raise self.limits.long_cell(f"{self.layout.source.unit} {line}")

    def _numbers(self, name: str, column: Cells, faults: Faults) -> Cells:
        mark = self.layout.decimal
        distinct = set(filter(None, column))
        odd = {cell for cell in distinct if not PLAIN.fullmatch(cell) or (mark != "." and "." in cell)}
        if not odd:
            return column
        numbers = list(column)
        for place, cell in enumerate(column):
            if cell and cell in odd:
                try:
                    numbers[place] = respell(cell, mark)
                except Refusal as refusal:
                    numbers[place] = None
                    faults.setdefault(place, []).append(f"in column {quote(name)}, {refusal}")
        return numbers


def _is_unicode(text: str) -> bool:
    """Whether it has no lone surrogate. Encoding it is far quicker than searching it."""
    try:
        return text.isascii() or bool(text.encode())
    except UnicodeError:
        return False


def _printable(cell: str) -> str:
    if "\0" in cell or SURROGATE.search(cell):
        return SURROGATE.sub("\ufffd", cell).replace("\0", "")
    return cell
