"""What has become of the things that a job worked on or made, so that its page stays true."""

from django.utils import timezone

from classifier.models import Job, Stage
from classifier.services.background import cleanup
from classifier.services.inbox import inbox_exports

# A job's link to its model or dataset is emptied when that is deleted. These kinds began with one.
_BEGIN_WITH_A_MODEL = (Job.Kind.CLASSIFY, Job.Kind.EVALUATE, inbox_exports.JOB.name)
_BEGIN_WITH_A_DATASET = (Job.Kind.EXPORT, Job.Kind.TRAIN, Job.Kind.SUGGEST, Job.Kind.DUPLICATES)


def deleted_since(job: Job) -> str | None:
    """Say what a finished job made, or made it for, if that has been deleted."""
    if job.state != Job.State.DONE or job.output:
        return None
    if subject := lost_subject(job):
        with_file = ", and this job’s file with it" if job.output_name else ""
        return f"The {subject} has since been deleted{with_file}."
    if "version" not in job.result or job.classifier is None:
        return None
    version = job.classifier.versions.ready().only("pk").filter(number=job.result["version"]).first()
    if version is None:
        return f"Version {job.result['version']} has since been deleted."
    if "evaluation" in job.result and not version.evaluations.filter(pk=job.result["evaluation"]).exists():
        return "These results have since been deleted."
    return None


def lost_subject(job: Job) -> str | None:
    """Give "dataset" or "model", if the job's has been deleted."""
    is_done = job.state == Job.State.DONE
    made_a_change = is_done and (job.kind == Job.Kind.IMPORT or "change" in job.result)
    if job.dataset is None:
        if made_a_change or job.kind in _BEGIN_WITH_A_DATASET:
            return "dataset"
    elif job.dataset.stage == Stage.DELETING:
        return "dataset"
    if job.classifier is None:
        made_a_version = is_done and "version" in job.result
        return "model" if made_a_version or job.kind in _BEGIN_WITH_A_MODEL else None
    return "model" if job.classifier.stage == Stage.DELETING else None


def lost_file(job: Job) -> str | None:
    """Say why a finished job no longer has the file that it made."""
    if job.state != Job.State.DONE or job.output or not job.output_name:
        return None
    if job.finished and job.finished < timezone.now() - cleanup.FILE_LIFE:
        return "Its file has been deleted: a job’s file is kept for a week."
    return "Its file held a person’s data, and has been erased."
