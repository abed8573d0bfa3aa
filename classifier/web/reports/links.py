"""Addresses of a report's figures. A column's value may be a customer's words, so it is hidden."""

from functools import cache
from urllib.parse import urlencode

from classifier.services.reports import addresses
from classifier.services.reports.results import Heading
from classifier.services.reports.sources.base import Split
from classifier.services.reports.subjects import Subject
from classifier.web.hidden_words import HiddenWords


class Links:
    """Make one for each page."""

    def __init__(self, subject: Subject) -> None:
        self.figures = addresses.of(subject.choices, "report_figure")
        self._hide = cache(HiddenWords(subject.team.pk).hide)

    def group(self, split: Split, heading: Heading) -> str:
        """The start of the address of any figure in one group."""
        is_ours = split.is_date or heading.kind != "value"
        key = heading.key if is_ours else self._hide(heading.key)
        return f"{self.figures}&{urlencode({'in': split.key, 'kind': heading.kind, 'group': key})}"
