"""Spreading a text that is too long for a workbook's cell over further columns, so that none is lost."""

from collections.abc import Iterable, Sequence

from classifier.columns import Cells, Column
from classifier.tabular.writing import SHEET_CELL


def spare_columns(rows: Iterable[Cells]) -> list[tuple[int, int]]:
    """List the further columns that these rows need, each as a column's place and a piece's number."""
    needed = {
        (place, number)
        for row in rows
        for place, cell in enumerate(row)
        for number in range(1, len(_pieces(cell)))
    }
    return sorted(needed)


def widened(columns: Sequence[Column], spares: Sequence[tuple[int, int]]) -> list[Column]:
    """Give the columns, followed by the further ones."""
    further = [Column(f"{columns[place].name} (part {number + 1})", "text") for place, number in spares]
    return [*columns, *further]


def spread(row: Cells, spares: Sequence[tuple[int, int]]) -> Cells:
    """Give a row for the widened columns."""
    pieces = [_pieces(cell) for cell in row]
    further = [pieces[place][number] if number < len(pieces[place]) else None for place, number in spares]
    return [*(each[0] for each in pieces), *further]


def _pieces(cell: str | None) -> list[str | None]:
    """A workbook counts in UTF-16, where an emoji is two. Decoding drops one that the limit cuts in half."""
    if cell is None or len(cell) <= SHEET_CELL // 2:
        return [cell]
    pieces: list[str | None] = []
    while cell:
        piece = cell[:SHEET_CELL].encode("utf-16-le")[: 2 * SHEET_CELL].decode("utf-16-le", errors="ignore")
        pieces.append(piece)
        cell = cell[len(piece) :]
    return pieces
