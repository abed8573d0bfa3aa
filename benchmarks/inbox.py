"""An inbox's pages at 10,000 and at 100,000 messages, and the cost of a very long post.

python -m benchmarks.inbox
"""

import statistics
import time
from collections.abc import Callable
from datetime import date, timedelta
from typing import Any

from benchmarks import corpus, harness

SIZES = (10_000, 100_000)
EXAMPLES = 1_000
DISTINCT_MESSAGES = 50
DAYS = 28
ROUNDS = 5
LONG_POST_CHARACTERS = 235_000


def processor_milliseconds(work: Callable[[], Any]) -> float:
    start = time.process_time()
    response = work()
    if response.status_code >= 400:
        raise RuntimeError(f"The request gave {response.status_code}.")
    return 1000 * (time.process_time() - start)


def median(work: Callable[[], Any]) -> float:
    return statistics.median(processor_milliseconds(work) for _ in range(ROUNDS))


def filled_model(team: Any, size: int) -> Any:
    """A Tuned model whose inbox has copies of some real submissions, a tenth of them reviewed."""
    from classifier.services.inbox import decisions, inboxes, public_forms
    from tests.support import build

    dataset = build.dataset(team, [("text", "label"), *corpus.examples(EXAMPLES)], f"inbox of {size}")
    model = build.model(dataset, preset="tuned", meaning=False)
    inboxes.start(model)
    form = public_forms.publish(model, title="Write to us")
    for number, (text, label) in enumerate(corpus.examples(DISTINCT_MESSAGES, seed=1)):
        submission = public_forms.submit(form, {"text": text, "email": f"sender{number}@example.org"})
        if number % 10 == 0:
            decisions.review(submission, label, seen=None, user=None)

    copy_messages(model, size)
    return model


def copy_messages(model: Any, size: int) -> None:
    """Copy a model's messages until it has so many, spread evenly over the last four weeks."""
    from django.db import connection
    from django.utils import timezone

    names = [f'"{field.column}"' for field in model.submissions.model._meta.fields if not field.primary_key]
    columns = ", ".join(names)
    copy = f"INSERT INTO classifier_submission ({columns}) SELECT {columns} FROM classifier_submission"
    while missing := size - model.submissions.count():
        with connection.cursor() as cursor:
            cursor.execute(f"{copy} WHERE classifier_id = %s ORDER BY id LIMIT %s", [model.pk, missing])
    first = model.submissions.earliest("pk").pk
    give_conversations(model, first)
    for day in range(DAYS):
        ids = (first + size * day // DAYS, first + size * (day + 1) // DAYS)
        model.submissions.filter(pk__range=ids).update(created=timezone.now() - timedelta(DAYS - 1 - day))


def give_conversations(model: Any, first: int) -> None:
    """Give each copy a conversation of its own, except that every fifth follows the one before."""
    from django.db.models import F

    from classifier.models import Conversation

    made = Conversation.objects.bulk_create(
        Conversation(classifier=model) for _ in range(model.submissions.count())
    )
    model.submissions.update(conversation=F("pk") - first + made[0].pk)
    numbered = model.submissions.alias(place=(F("pk") - first) % 5)
    numbered.filter(place=3).update(is_entry=False)
    numbered.filter(place=4).update(conversation=F("conversation") - 1, is_inherited=True)


def page_costs(client: Any, model: Any) -> dict[str, float]:
    from django.core.cache import cache

    inbox = model.inbox.get_absolute_url()
    newest = model.submissions.filter(tray="unsure").latest("pk").get_absolute_url()
    week_ago = date.today() - timedelta(days=7)
    sorted_tray = f"{inbox}?tray=new"
    client.get(sorted_tray)
    cache.clear()
    return {
        "The inbox, counting its health afresh": processor_milliseconds(lambda: client.get(sorted_tray)),
        "The inbox": median(lambda: client.get(sorted_tray)),
        "Its 300th page": median(lambda: client.get(inbox, {"tray": "all", "page": 300})),
        "To check": median(lambda: client.get(inbox, {"tray": "check"})),
        "The last week's messages": median(lambda: client.get(inbox, {"tray": "all", "since": week_ago})),
        "An open message": median(lambda: client.get(newest)),
        "Taking the next message": median(lambda: client.post(f"{inbox}next/?tray=unsure")),
        "A search that finds nothing": median(lambda: client.get(inbox, {"tray": "all", "search": "no no"})),
    }


def main() -> None:
    harness.start_installation()
    from django.test import Client

    from classifier.models import User
    from classifier.services.people import teams

    owner = User.objects.create_user("owner")
    team = teams.create("Benchmark", owner=owner)
    client = Client(SERVER_NAME="localhost")
    client.force_login(owner, "django.contrib.auth.backends.ModelBackend")
    models = [filled_model(team, size) for size in SIZES]
    small, large = (page_costs(client, model) for model in models)
    print(f"Milliseconds of processor time, at {SIZES[0]:,} and {SIZES[1]:,} messages")
    for name in small:
        print(f"{name}: {small[name]:.0f}, {large[name]:.0f}; {large[name] / small[name]:.1f} times")

    address = models[0].form.get_absolute_url()
    texts = [text for text, _ in corpus.examples(3_000, seed=2)]
    long_text = " ".join(texts)[:LONG_POST_CHARACTERS]
    print(f"A post of 30 words: {median(lambda: client.post(address, {'text': texts[0]})):.0f}")
    print(f"A post of 235 KB: {median(lambda: client.post(address, {'text': long_text})):.0f}")


if __name__ == "__main__":
    main()
