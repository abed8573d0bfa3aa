"""The places of a team, a dataset and a model. A place is a tab, and its sections are a second row."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.urls import reverse


@dataclass(frozen=True)
class Section:
    """`route` is a URL's name. `power` names the attribute of `can` that is needed to see it."""

    title: str
    route: str
    power: str | None = None


@dataclass(frozen=True)
class Place:
    """It leads to the first of its sections that the reader may see."""

    title: str
    sections: Sequence[Section]


@dataclass(frozen=True)
class Link:
    title: str
    url: str
    is_current: bool


def _alone(title: str, route: str, power: str | None = None) -> Place:
    return Place(title, [Section(title, route, power)])


TEAM = [
    _alone("Overview", "team"),
    _alone("Jobs", "team_jobs"),
    _alone("Members", "members"),
    _alone("API tokens", "tokens"),
    _alone("Settings", "team_settings", "own"),
]
DATASET = [
    _alone("Overview", "dataset"),
    Place(
        "Examples",
        [Section("Browse", "examples"), Section("Label", "labelling", "label"), Section("Export", "export")],
    ),
    _alone("Train", "train", "edit"),
    _alone("History", "history"),
    _alone("Settings", "dataset_settings", "edit"),
]
INBOX = _alone("Inbox", "inbox")
MODEL = [
    Place("Try it", [Section("One at a time", "model"), Section("A whole file", "classify_file")]),
    INBOX,
    Place(
        "How good it is",
        [Section("Accuracy", "evaluation"), Section("Suspects", "suspects"), Section("Words", "words")],
    ),
    Place(
        "Connect",
        [
            Section("Overview", "connect"),
            Section("Form", "form_settings", "edit"),
            Section("Mailboxes", "mailboxes", "edit"),
            Section("API", "model_api"),
            Section("Destinations", "destinations", "edit"),
            Section("Deliveries", "deliveries"),
        ],
    ),
    _alone("Settings", "versions"),
]


def rows(places: Sequence[Place], key: object, can: Any, path: str) -> tuple[list[Link], list[Link]]:
    """Give the links to the places, and to the current place's sections if it has several.

    The current section is the one with the longest address that `path` begins with.
    """
    urls = {
        section: reverse(section.route, args=[key])
        for place in places
        for section in place.sections
        if section.power is None or getattr(can, section.power)
    }
    matching = [section for section, url in urls.items() if path.startswith(url)]
    current = max(matching, key=lambda section: len(urls[section]), default=None)
    first_row = []
    second_row = []
    for place in places:
        sections = [section for section in place.sections if section in urls]
        if sections:
            first_row.append(Link(place.title, urls[sections[0]], current in sections))
        if current in sections and len(sections) > 1:
            second_row = [Link(each.title, urls[each], each == current) for each in sections]
    return first_row, second_row
