"""The survey as an inbox. “awful” is Bad, “immediately” is Urgent, and “price” is Price."""

from classifier.models import Classifier, Delivery, Submission
from classifier.services.classifiers import dial
from classifier.services.data.questions import questions
from classifier.services.delivery import destinations
from classifier.services.inbox import decisions, inboxes, receiving
from classifier.services.inbox.questions.choices import Choice
from classifier.services.submissions import submission_json
from tests.support import projects

URGENT_BAD = "awful reply immediately"
NORMAL_BAD = "awful no hurry"
# It says nothing of its urgency, which is then a tie.
ONLY_BAD = "awful"


class Desk:
    def __init__(self, team, own="Sentiment", trained=("Urgency",)):
        self.dataset = projects.survey(team)
        self.model = projects.trained(self.dataset, own)
        for name in trained:
            self.train(name)
        inboxes.start(self.model)
        dial.turn(self.model, None)

    def train(self, name):
        return projects.trained(self.dataset, name)

    def question(self, name):
        return questions.named(self.dataset, name)

    def fresh(self):
        return Classifier.objects.get(pk=self.model.pk)

    def submit(self, text, sender="", **extras):
        message = receiving.Message(Submission.Source.API, {"text": text}, extras, sender=sender)
        return receiving.receive(self.fresh(), message).submission

    def destination(self, name, labels=None, *, unsure=False, address=None, kind="webhook", **needs):
        return destinations.add(
            self.model,
            kind=kind,
            address=address or f"http://127.0.0.1:9/{name}",
            name=name,
            labels=labels,
            questions={self.question(each): names for each, names in needs.items()},
            unsure=unsure,
            withdrawals=True,
        )[0]

    def review(self, submission, label=None, **others):
        stored = Submission.objects.get(pk=submission.pk)
        chosen = {self.question(name): Choice(names, overrides=True) for name, names in others.items()}
        decisions.review(stored, label, others=chosen, seen=stored.label, user=None)


def answers_of(submission):
    """Each question's label or labels, and who decided."""
    described = submission_json.describe(Submission.objects.get(pk=submission.pk))
    return {
        name: (each.get("labels", each["label"]), each["decided_by"])
        for name, each in described["questions"].items()
    }


def take_queued():
    """The deliveries that wait, as (destination, event). They are then counted as delivered."""
    waiting = Delivery.objects.filter(state="waiting").order_by("pk")
    queued = [(each.destination.name, each.event.partition(".")[2]) for each in waiting]
    waiting.update(state="delivered")
    return sorted(queued)


def held():
    return sorted(Delivery.objects.held().values_list("destination__name", flat=True))
