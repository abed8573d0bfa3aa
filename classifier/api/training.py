from datetime import datetime
from typing import Annotated, Any, Literal

from ninja import Router, Status
from pydantic import BaseModel, Field, PlainValidator

from classifier import bayes
from classifier.api import auth
from classifier.api.auth import Request
from classifier.api.errors import blaming
from classifier.api.wire import Body, Name
from classifier.bayes.settings import (
    LARGEST_ALPHA,
    MOST_STOP_WORDS,
    EncoderChoice,
    EventModel,
    Preset,
    checked_priors,
)
from classifier.bayes.training import require_meaning
from classifier.errors import Refusal
from classifier.models import Job
from classifier.services.classifiers import training
from classifier.services.data.questions import questions

router = Router(tags=["Training"])

# The engine checks these, and its message is clearer than one for each branch of the union.
Priors = Annotated[
    Any,
    PlainValidator(lambda given: given, json_schema_input_type=Literal["data", "uniform"] | dict[str, float]),
]


class Training(Body):
    name: Name | None = Field(default=None, description="The model's name. By default, the dataset's.")
    question: Name | None = Field(default=None, description="By default, the first, or the named model's.")
    reset: bool = Field(default=False, description="Start from the default settings, not the model's.")
    preset: Preset = "tuned"
    alpha: float | None = Field(default=None, ge=0, le=LARGEST_ALPHA)
    event_model: EventModel | None = None
    priors: Priors = Field(default="data", description="Or a weight for each label.")
    pairs: bool = False
    presence: bool = False
    stop_words: list[Annotated[Name, Field(max_length=200)]] = Field(default=[], max_length=MOST_STOP_WORDS)
    whole_text: bool = Field(default=False, description="Let Tuned read markup, quotes and signatures too.")
    left_out: list[Annotated[int, Field(ge=0)]] = Field(
        default=[], description="Columns for this model not to use: their places in the dataset, from 0."
    )
    meaning: bool | None = Field(
        default=None,
        description="With null, Tuned uses meaning where it helps, or words only if there is no encoder. "
        "True fails without the encoder, and false counts words only.",
    )
    encoder: EncoderChoice | None = Field(
        default=None, description="For meaning. With null, the examples' languages decide."
    )


class JobState(BaseModel):
    id: int
    kind: str
    title: str
    state: Job.State = Field(description="It has ended once this is done, failed or cancelled.")
    step: str
    progress: float = Field(description="Of the current step, from 0 to 1.")
    message: str = Field(description="What came of it, or why it failed.")
    dataset: str | None
    model: str | None
    result: dict[str, Any] = Field(
        description="After training, it has the new `version`, and whether that went `live`."
    )
    created: datetime
    finished: datetime | None


def shown(job: Job) -> dict[str, Any]:
    same = ("id", "kind", "title", "state", "step", "progress", "message", "result", "created", "finished")
    names = {"dataset": job.dataset and job.dataset.name, "model": job.classifier and job.classifier.name}
    return {**{name: getattr(job, name) for name in same}, **names}


@router.post("/datasets/{name}/train", response={202: JobState}, auth=auth.EDITOR)
def train(request: Request, name: str, body: Training = Training()) -> Status:  # noqa: B008
    """Start the job that makes a model's next version. Needs an editor's token.

    An existing model keeps each setting that is left out. A new one takes its default.
    """
    dataset = auth.dataset(request, name)
    with blaming("question"):
        asked = questions.named(dataset, body.question) if body.question else None
    with blaming("name"):
        question, model = training.question_and_name(dataset, asked, body.name)
    labels = training.labels_to_learn(question)
    kept = bayes.Settings() if body.reset else training.kept_settings(dataset, model)
    changes = {key: getattr(body, key) for key in body.model_fields_set - {"name", "question", "reset"}}
    with blaming("priors"):
        priors = checked_priors(changes.get("priors", kept.priors))
        training.require_priors(priors, labels)
        require_known(body.priors, labels)
    with blaming("meaning"):
        settings = kept.changed(**changes)
        if settings.meaning:
            require_meaning(dataset.columns)
    job = training.start(dataset, question=question, name=model, settings=settings, user=request.auth.user)
    return Status(202, shown(job))


@router.post("/models/{name}/retrain", response={202: JobState}, auth=auth.EDITOR)
def retrain_model(request: Request, name: str) -> Status:
    """Start the job that trains this model again, with its own settings. Needs an editor's token."""
    return Status(202, shown(training.retrain(auth.classifier(request, name), user=request.auth.user)))


def require_known(priors: Priors, labels: list[str]) -> None:
    if not isinstance(priors, str) and (unknown := set(priors) - set(labels)):
        raise Refusal(f"The dataset has no label “{min(unknown)[:200]}”.")


@router.get("/jobs/{id}", response=JobState)
def read_job(request: Request, id: int) -> dict[str, Any]:
    jobs = Job.objects.filter(team_id=request.auth.team_id, parent=None, pk=id)
    return shown(auth.one(jobs.select_related("dataset", "classifier"), "id", f"This team has no job {id}."))
