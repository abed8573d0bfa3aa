from collections import Counter

import pytest
from django.utils import timezone

from classifier.models import Claim, Example, Job, Role
from classifier.services.background import heartbeats
from classifier.services.data import examples
from classifier.services.review import central_first, labelling, suggestions
from tests.support import build
from tests.support.api import caller, fault


@pytest.fixture
def pile(movies, monkeypatch):
    """Odd numbers are easy, and even ones hard. It is past the stage of central examples."""
    monkeypatch.setattr(central_first, "MOST_CENTRAL", 0)
    texts = [f"{('great good great', 'very movie')[n % 2]} n{n}" for n in range(100)]
    examples.add(movies, [([text], None) for text in texts], user=None)
    return movies


def take(api, count):
    reply = api("post", "/datasets/movies/queue", {"count": count})
    assert reply.status_code == 200, reply.text
    return reply.json()["examples"]


def label(api, taken):
    for each in taken:
        body = {"label": "Positive", "revision": each["revision"]}
        assert api("patch", f"/datasets/movies/examples/{each['number']}", body).status_code == 200


def origins(dataset, taken):
    stored = dict(Example.objects.live(dataset).values_list("number", "origin"))
    return [stored[each["number"]] for each in taken]


def test_one_in_five_is_drawn_at_random_and_a_late_label_still_records_that(api, pile):
    build.model(pile)
    taken = take(api, 7)
    label(api, taken)
    later = take(api, 13)
    Claim.objects.update(expires=timezone.now())
    label(api, later)
    taken += later
    assert origins(pile, taken) == (["hard"] * 4 + ["drawn"]) * 4
    assert all(each["number"] % 2 == 0 for place, each in enumerate(taken, 1) if place % 5)


@pytest.mark.slow
def test_the_hard_ones_do_not_leave_only_easy_ones_to_be_drawn(api, pile):
    build.model(pile)
    taken = []
    while batch := take(api, 10):
        label(api, batch)
        taken += batch
    drawn = [each["number"] for each, why in zip(taken, origins(pile, taken), strict=True) if why == "drawn"]
    assert len(taken) == 100
    assert Counter(number % 2 for number in drawn) == {
        0: pytest.approx(10, abs=1),
        1: pytest.approx(10, abs=1),
    }


def test_with_no_model_all_are_drawn_from_the_whole_dataset(api, pile):
    taken = take(api, 10)
    label(api, taken)
    assert set(origins(pile, taken)) == {"drawn"}
    assert {(each["number"] - 5) // 20 for each in taken} == {0, 1, 2, 3, 4}


def test_a_token_is_given_its_own_again_and_nobody_else_is(api, team, cast, pile):
    first = take(api, 60)
    assert take(api, 60) == first
    others = take(caller(team, Role.LABELLER), 60)
    assert len({each["number"] for each in first + others}) == len(first + others) == 100
    assert labelling.take_next(pile, cast.labeller) is None


def test_a_large_queue_is_ranked_by_a_job_that_nobody_waits_for(api, pile, monkeypatch):
    monkeypatch.setattr(suggestions, "WINDOW", 10)
    build.model(pile)
    heartbeats.mark_alive("a worker")
    label(api, take(api, 5))
    assert Job.objects.active().filter(kind=Job.Kind.SUGGEST).count() == 1
    build.run_jobs()
    assert sum(each["number"] % 2 == 0 for each in take(api, 20)) >= 16


@pytest.mark.parametrize("count", [0, 1001, "many"])
def test_a_count_out_of_range_is_refused(api, pile, count):
    assert fault(api("post", "/datasets/movies/queue", {"count": count})) == (422, "count")
