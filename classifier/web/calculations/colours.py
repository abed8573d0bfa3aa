"""Telling apart the labels that one calculation compares, when there are more labels than colours."""

from collections.abc import Mapping, Sequence

# The hue of each colour in static/css/tokens.css.
HUES = ("blue", "orange", "green", "pink", "orange", "indigo", "olive", "wine", "green", "pink")


def told_apart(colours: Mapping[str, int], compared: Sequence[str]) -> dict[str, int]:
    """Give the labels' colours, with a spare one for each compared label that looks like an earlier one.

    While there are colours enough, a label gives up its own only if it is the very same.
    The "no" of a yes-or-no model has no colour, and stays grey.
    """

    def look(colour: int) -> str | int:
        place = colour % len(HUES)
        return HUES[place] if len(colours) > len(HUES) else place

    compared = [label for label in compared if colours[label] is not None]
    changed = dict(colours)
    taken: set[str | int] = set()
    for label in compared:
        if look(colours[label]) in taken:
            in_use = {look(changed[each]) for each in compared}
            changed[label] = next(spare for spare in range(len(HUES)) if look(spare) not in in_use)
        taken.add(look(changed[label]))
    return changed
