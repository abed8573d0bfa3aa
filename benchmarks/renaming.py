"""Renaming a label in a large dataset, while clients post forms, classify and label."""

import json
import random
import statistics
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import requests

from benchmarks.browsing import PHRASES
from benchmarks.installation import Installation
from tests.support.visitors import Visitor, hidden

FORMS = "Post a form"
OTHER_EXAMPLES = 20_000
WARMING_SECONDS = 5
PUBLISH = """
from classifier.services.inbox import public_forms
print(public_forms.publish(Classifier.objects.get(name="textbook"), title="Write").get_absolute_url())
"""
LABEL_IDS = "print(*Label.objects.filter(question=1).order_by('-size').values_list('pk', flat=True))"
STORED = """
import json
from collections import Counter
from classifier.services.data.tallies import count_labels
dataset = Dataset.objects.get(pk=1)
tallies = Counter(dict(dataset.labels.values_list("name", "size"))) + Counter({None: dataset.unlabelled})
print(json.dumps({
    "posts": Submission.objects.count(),
    "labels": Change.objects.filter(kind="relabel").count(),
    "examples": dataset.size,
    "tallies are right": count_labels(Example.objects.live(dataset)) == tallies,
    "moved": dataset.changes.filter(kind="rename").values_list("size", flat=True).first(),
}))
"""

# Each gives what came of one request: "posts" or "labels" if it stored one, or "busy", "error" or "".
Action = Callable[[], str]


@dataclass
class Phase:
    """By each thing that clients do: the milliseconds that it took, and what came of it."""

    times: defaultdict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    outcomes: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def slow(self, name: str) -> float:
        """Give the 95th percentile."""
        taken = sorted(self.times[name]) or [float("nan")]
        return taken[int(0.95 * len(taken))]


def _poster(user: Visitor, form: str) -> Action:
    def post() -> str:
        answer = user.session.post(
            user.address + form, {"text": random.choice(PHRASES)}, allow_redirects=False
        )
        return "posts" if answer.status_code == 302 else "error"

    return post


def _classifier(user: Visitor) -> Action:
    def classify() -> str:
        answer = user.api("POST", "/models/textbook/classify", {"text": random.choice(PHRASES)})
        return "" if answer.ok else "error"

    return classify


def _labeller(user: Visitor, dataset: int) -> Action:
    seen = None

    def label() -> str:
        nonlocal seen
        given: dict[str, str] = {"seen": seen, "typed": "checked"} if seen else {}
        page = user.post(f"/datasets/{dataset}/labelling/?model=none", given)
        seen = hidden(page, "seen")
        if "is busy with a large change" in page.text:
            return "busy"
        if not page.ok or 'role="alert">' in page.text:
            return "error"
        return "labels" if given else ""

    return label


def _clients(installation: Installation) -> list[tuple[str, Action]]:
    form = installation.site.python(PUBLISH).strip()
    installation.add_unlabelled(OTHER_EXAMPLES, "other")
    address = installation.site.address
    return [
        *((FORMS, _poster(Visitor(address), form)) for _ in range(10)),
        *(("API: classify", _classifier(Visitor(address, installation.token))) for _ in range(5)),
        *(("Label another dataset", _labeller(installation.visitor(number), 2)) for number in (1, 2, 3)),
        *(("Label this dataset", _labeller(installation.visitor(number), 1)) for number in (4, 5)),
    ]


def _under_load(clients: list[tuple[str, Action]], work: Callable[[], object]) -> Phase:
    """Run the clients, which never pause, for as long as the work takes."""
    phase = Phase()
    ended = threading.Event()

    def run(name: str, action: Action) -> None:
        while not ended.is_set():
            began = time.monotonic()
            try:
                phase.outcomes[name].append(action())
            except requests.RequestException:
                phase.outcomes[name].append("error")
            phase.times[name].append(1000 * (time.monotonic() - began))

    with ThreadPoolExecutor(len(clients)) as pool:
        running = [pool.submit(run, *client) for client in clients]
        try:
            work()
        finally:
            ended.set()
    for client in running:
        client.result()
    return phase


def measure(installation: Installation, seconds: float, merged: int) -> tuple[str, list[list[str]]]:
    """Move the `merged` commonest labels to a new name. Gives a summary and a table."""
    clients = _clients(installation)
    label_ids = installation.site.python(LABEL_IDS).split()[:merged]
    before = json.loads(installation.site.python(STORED))

    def rename() -> None:
        page = installation.user.post(
            "/datasets/1/labels/", {"labels": label_ids, "name": "moved"}, follow=False
        )
        if page.headers["Location"].startswith("/jobs/"):
            installation.finished(int(page.headers["Location"].split("/")[2]))

    warming = _under_load(clients, lambda: time.sleep(WARMING_SECONDS))
    quiet = _under_load(clients, lambda: time.sleep(seconds))
    began = time.monotonic()
    during = _under_load(clients, rename)
    took = time.monotonic() - began

    stored = json.loads(installation.site.python(STORED))
    phases = (warming, quiet, during)
    told = Counter(
        outcome for phase in phases for outcomes in phase.outcomes.values() for outcome in outcomes
    )
    summary = (
        f"moving {stored['moved']:,} of {before['examples']:,} examples took {took:.0f} s. "
        f"Errors: {told['error']:,}. "
        f"Posts acknowledged and stored: {told['posts']:,} and {stored['posts']:,}; "
        f"labels: {told['labels']:,} and {stored['labels']:,}. "
        f"Examples afterwards: {stored['examples']:,}, "
        f"and the tallies are {'right' if stored['tallies are right'] else 'WRONG'}"
    )
    return summary, _table(quiet, during)


def _table(quiet: Phase, during: Phase) -> list[list[str]]:
    rows = [["", "Requests", "Told “busy”", "Median, ms", "95th percentile, ms", "Quiet, ms", "÷ quiet"]]
    for name, taken in sorted(during.times.items()):
        busy = during.outcomes[name].count("busy")
        figures = (len(taken), busy, statistics.median(taken), during.slow(name), quiet.slow(name))
        ratio = during.slow(name) / quiet.slow(name)
        rows.append([name, *(f"{figure:,.0f}" for figure in figures), f"{ratio:.1f}"])
    return rows
