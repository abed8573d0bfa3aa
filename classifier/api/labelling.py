from ninja import Router, Status
from pydantic import Field

from classifier.api import auth, examples, training
from classifier.api.auth import Request
from classifier.api.wire import MOST_ITEMS, Body
from classifier.services.review import labelling, suggestions

router = Router(tags=["Examples"])


class Wanted(Body):
    count: int = Field(default=10, ge=1, le=MOST_ITEMS, strict=True)


@router.post(
    "/datasets/{name}/queue", response={200: examples.Examples, 202: training.JobState}, auth=auth.LABELLER
)
def take_from_queue(request: Request, name: str, body: Wanted = Wanted()) -> Status:  # noqa: B008
    """The examples that the labelling page would hand out next. Needs a labeller's token.

    They are this token's for ten minutes, and it is given them again until it has labelled them with `PATCH`.
    While the queue is being prepared, the reply is 202 with a job. Ask again when that has ended.
    """
    dataset = auth.dataset(request, name)
    adviser = suggestions.models_of(dataset).first()
    version = adviser.live if adviser else None
    if version and (job := suggestions.prepare(version, dataset, user=request.auth.user)):
        return Status(202, training.shown(job))
    taken = labelling.take_for_token(dataset, request.auth.token_id, body.count, version)
    return Status(200, {"examples": [examples.shown(example, dataset) for example in taken]})
