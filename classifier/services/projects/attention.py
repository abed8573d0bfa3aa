"""What needs attention in a team's projects. More projects take no more queries."""

from django.db.models import Exists, OuterRef, Q

from classifier.models import Change, Team


def models_out_of_date(team: Team) -> set[int]:
    """The keys of the models whose examples have changed since they learnt, and that will not catch up."""
    learnt = OuterRef("live__revision")
    changes = Change.objects.filter(
        Q(question=None) | Q(question=OuterRef("question")),
        Q(undoes=None) | Q(undoes__revision__lte=learnt),
        dataset=OuterRef("dataset"),
        revision__gt=learnt,
        size__gt=0,
        is_open=False,
        undone_by=None,
    )
    models = team.classifiers.ready().filter(Exists(changes), auto_retrain=False, pinned=False)
    return set(models.values_list("pk", flat=True))
