"""Taking their counts from the versions that learnt from erased examples, once others answer for them."""

from collections.abc import Iterable

from classifier.errors import Refusal
from classifier.models import Classifier, Erasure, Version
from classifier.services.background import runner
from classifier.services.background.attempts import Attempt
from classifier.services.classifiers import pinning, training, versions
from classifier.services.serving import cache

VERSIONS = "version"


def note(erasure: Erasure, learners: Iterable[Version]) -> None:
    """Record that these versions must lose their counts. Call it in the transaction that erases."""
    erasure.refresh_from_db(fields=["version_ids"])
    erasure.version_ids = sorted({*erasure.version_ids, *(version.pk for version in learners)})
    erasure.save(update_fields=["version_ids"])


def unlearn(attempt: Attempt) -> list[str]:
    """Retrain and prune. Gives a warning for each model that is left clearly worse, or unable to answer.

    It takes over from any earlier erasure that failed, whose examples can no longer be found.
    """
    erasures = Erasure.objects.filter(team=attempt.job.team)
    ids = {pk for version_ids in erasures.values_list("version_ids", flat=True) for pk in version_ids}
    warnings = []
    for model in Classifier.objects.ready().filter(versions__in=ids).distinct():
        stale = model.versions.filter(pk__in=ids)
        if model.live_id in ids and (warning := _replace_live_version(attempt, model, ids)):
            warnings.append(warning)
        with attempt.fenced():
            versions.lock(model)
            _forget(attempt.job.erasure, list(stale))
    with attempt.fenced():
        for erasure in erasures.exclude(version_ids=[]).select_for_update():
            erasure.version_ids = sorted(set(erasure.version_ids) - ids)
            erasure.save(update_fields=["version_ids"])
    return warnings


def _replace_live_version(attempt: Attempt, model: Classifier, stale_ids: set[int]) -> str | None:
    """Too little left to train on is only a warning. Any other failure fails the erasure."""
    assert model.dataset
    try:
        question, _ = training.question_and_name(model.dataset, None, model.name)
        training.labels_to_learn(question, training.last_settings(model))
    except Refusal as refusal:
        return f"“{model}” cannot answer until it is trained again. {refusal}"
    attempt.progress("Retraining a model")
    job = runner.run_here(training.retrain(model, user=attempt.job.created_by, send=False))
    fresh = model.versions.get(number=job.result["version"])
    with attempt.fenced():
        versions.lock(model)
        if model.live_id in stale_ids:  # Only a pin keeps it live.
            pinning.pin(fresh)
    return job.message if fresh.setback else None


def _forget(erasure: Erasure, stale: list[Version]) -> None:
    erasure.refresh_from_db(fields=["counts"])
    with_counts = [version for version in stale if not version.pruned]
    erasure.counts[VERSIONS] = erasure.counts.get(VERSIONS, 0) + len(with_counts)
    erasure.save(update_fields=["counts"])
    Version.objects.filter(pk__in=[version.pk for version in stale]).update(pruned=True, telling=[])
    cache.empty_everywhere()
