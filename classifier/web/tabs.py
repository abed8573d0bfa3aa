"""The places of a team, a dataset and a model. A place is a tab, and its sections are a second row."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest
from django.urls import reverse


@dataclass(frozen=True)
class Section:
    """`route` is a URL's name. `power` names the attribute of `can` that is needed to see it.

    A section has the pages whose addresses begin with its own, and those of the routes in `also`.
    """

    title: str
    route: str
    power: str | None = None
    also: tuple[str, ...] = ()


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


def _alone(title: str, route: str, power: str | None = None, also: tuple[str, ...] = ()) -> Place:
    return Place(title, [Section(title, route, power, also)])


TEAM = [
    _alone("Overview", "team"),
    _alone("Jobs", "team_jobs"),
    _alone("Members", "members"),
    _alone("API tokens", "tokens"),
    _alone("Settings", "team_settings", "own", also=("erasure_search", "erase")),
]
DATASET = [
    _alone("Overview", "dataset"),
    Place(
        "Examples",
        [
            Section("Browse", "examples", also=("write_examples",)),
            Section("Label", "labelling", "label"),
            Section("Export", "export"),
        ],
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
        [
            Section("Accuracy", "evaluation"),
            Section("Suspects", "suspects"),
            Section("Words", "words", also=("trace",)),
        ],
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
    _alone("Settings", "versions", also=("rename_model", "delete_model")),
]


def rows(
    places: Sequence[Place], key: object, can: Any, request: HttpRequest
) -> tuple[list[Link], list[Link]]:
    """Give the links to the places, and to the current place's sections if it has several."""
    urls = {
        section: reverse(section.route, args=[key])
        for place in places
        for section in place.sections
        if section.power is None or getattr(can, section.power)
    }
    current = _current(urls, request)
    first_row = []
    second_row = []
    for place in places:
        sections = [section for section in place.sections if section in urls]
        if sections:
            first_row.append(Link(place.title, urls[sections[0]], current in sections))
        if current in sections and len(sections) > 1:
            second_row = [Link(each.title, urls[each], each == current) for each in sections]
    return first_row, second_row


def _current(urls: Mapping[Section, str], request: HttpRequest) -> Section | None:
    """The section that names the page's route or, failing that, whose address is most of the page's."""
    route = request.resolver_match and request.resolver_match.url_name
    naming = [section for section in urls if route in section.also]
    above = [section for section, url in urls.items() if request.path.startswith(url)]
    return max(naming or above, key=lambda section: len(urls[section]), default=None)
