"""Kinds of background work. Each is declared once, beside the code that does it.

A `JobKind` has a `Job` row, and so progress, Cancel, Retry and a place on the Jobs page. A `QuickTask` is
only a message, for work that keeps its state in a table of its own.
"""

import functools
import importlib
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from django.db import transaction
from pydantic import TypeAdapter

from classifier import services
from classifier.errors import Refusal
from classifier.models import Job, Lane, Team, User
from classifier.services.background import broker, jobs
from classifier.services.background.attempts import Attempt

Params = TypeVar("Params")

_JOB_KINDS: dict[str, "JobKind[Any]"] = {}
_QUICK_TASKS: dict[str, "QuickTask"] = {}


@dataclass(frozen=True)
class NoParams:
    """For a kind whose job says all that it needs through its dataset or model."""


@dataclass(frozen=True)
class JobKind(Generic[Params]):
    """A kind of job. Making one declares it.

    `params` is a frozen dataclass whose field names are the keys of `Job.params`. Queued jobs outlive an
    upgrade, so a field is never renamed, and a new one has a default.
    """

    name: str
    params: type[Params]
    handler: Callable[[Attempt], None]
    lane: Lane = Lane.MAIN
    # It changes nothing, so whoever started it may cancel or retry it, whatever their role.
    read_only: bool = False
    # For a job that splits: takes a shard's attempt and the whole job, and gives the shard's result.
    shard_handler: Callable[[Attempt, Job], bytes] | None = None

    def __post_init__(self) -> None:
        _declare(_JOB_KINDS, self)

    def start(self, params: Params, *, team: Team, user: User | None, title: str, **options: Any) -> Job:
        """Queue a job of this kind. The options are those of `jobs.start`, and fields of the job."""
        stored = self.to_json(params)
        return jobs.start(
            self.name, team=team, user=user, title=title, lane=self.lane, params=stored, **options
        )

    def params_of(self, job: Job) -> Params:
        """Read a job's stored params."""
        return self._adapter.validate_python(job.params)

    def to_json(self, params: Params) -> dict[str, Any]:
        """Give params in the form that `Job.params` stores."""
        return self._adapter.dump_python(params, mode="json")

    @functools.cached_property
    def _adapter(self) -> TypeAdapter[Params]:
        return TypeAdapter(self.params)


@dataclass(frozen=True)
class QuickTask:
    """Brief work with no `Job` row, which runs in the quick lane beside others. Making one declares it.

    Its message may be lost or arrive twice. So the handler claims a row of its own by conditional update,
    and an entry of the timetable sends the task again for rows that are overdue.
    """

    name: str
    handler: Callable[..., object]

    def __post_init__(self) -> None:
        _declare(_QUICK_TASKS, self)

    def send(self, *arguments: int | str) -> None:
        """Have a worker call the handler with these arguments, once the present transaction commits."""
        transaction.on_commit(functools.partial(broker.send_quick_task, self.name, arguments))


def job_kind(name: str) -> JobKind[Any]:
    """Find the kind of job that has this name."""
    return _find(_JOB_KINDS, name)


def quick_task(name: str) -> QuickTask:
    """Find the quick task that has this name."""
    return _find(_QUICK_TASKS, name)


@functools.cache
def load_declarations() -> None:
    """Import every service, and so everything that one declares."""
    for module in pkgutil.walk_packages(services.__path__, f"{services.__name__}."):
        importlib.import_module(module.name)


def _declare(declared: dict[str, Any], work: JobKind[Any] | QuickTask) -> None:
    if declared.setdefault(work.name, work) is not work:
        raise ValueError(f"“{work.name}” is declared twice.")


def _find(declared: dict[str, Any], name: str) -> Any:
    if name not in declared:
        load_declarations()
    if name not in declared:
        raise Refusal(f"This release of ClearBayes knows no work of the kind “{name}”. Upgrade every worker.")
    return declared[name]
