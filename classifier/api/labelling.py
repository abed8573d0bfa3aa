from ninja import Router, Status
from pydantic import Field

from classifier.api import auth, examples
from classifier.api.answers import Translator
from classifier.api.auth import Request
from classifier.api.errors import blaming
from classifier.api.wire import MOST_ITEMS, Body
from classifier.services.classifiers.piles import guiding
from classifier.services.data.questions import questions
from classifier.services.review import labelling, suggestions

router = Router(tags=["Examples"])


class Wanted(Body):
    count: int = Field(default=10, ge=1, le=MOST_ITEMS, strict=True)
    question: str | None = Field(default=None, description="The one question to ask. By default, all.")


@router.post(
    "/datasets/{name}/queue",
    response={200: examples.Examples},
    auth=auth.LABELLER,
    exclude_unset=True,
)
def take_from_queue(request: Request, name: str, body: Wanted = Wanted()) -> Status:  # noqa: B008
    """The examples that the labelling page would hand out next. Needs a labeller's token.

    They are this token's for ten minutes, and it is given them again until it has labelled them with `PATCH`.
    As on that page, a model is trained by itself on what has been labelled so far.
    """
    dataset = auth.dataset(request, name)
    with blaming("question"):
        only = None if body.question is None else questions.named(dataset, body.question)
    asked = labelling.asked(dataset, only)
    adviser = suggestions.ranker(suggestions.advisers(asked, suggestions.models_of(asked)))
    version = adviser.live if adviser else None
    guiding.keep_up(asked, user=request.auth.user)
    taken = labelling.take_for_token(dataset, request.auth.token_id, body.count, version, only)
    answers = Translator(dataset)
    return Status(200, {"examples": [examples.shown(example, answers) for example in taken]})
