"""An example has one probability, whichever page shows it."""

import re

from django.urls import reverse

from tests.support import build, tickets
from tests.support.reading import said


def test_a_suspect_has_the_figure_that_the_list_of_mistakes_gives_it(team, signed_in):
    model = build.model(build.dataset(team, tickets.rows(), "tickets"))
    estimate = model.live.evaluations.get()
    first = estimate.report["suspects"][0]
    first["probability"] = 0.512  # as Tuned's second test may give
    estimate.save()
    viewer = signed_in("viewer")

    suspects = said(viewer.get(reverse("suspects", args=[model.pk])))
    cell = {"label": first["label"], "predicted": first["suggested"]}
    mistakes = said(viewer.get(reverse("confusion", args=[model.pk]), cell))

    [figure] = re.findall(r"looks like \w+ \(([^)]+)\)", suspects)
    assert f"{first['suggested']}, {figure} sure. Example {first['number']} " in mistakes
