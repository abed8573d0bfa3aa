from typing import Literal

from ninja import Query, Router, Schema, Status
from pydantic import BaseModel, Field

from classifier.api import auth, training
from classifier.api.auth import Request
from classifier.bayes.topics.arranging import MOST_TOPICS
from classifier.services.topics import finding

router = Router(tags=["Datasets"])


class WantedTopics(Schema):
    count: int | None = Field(
        default=None, ge=1, le=MOST_TOPICS, description="About how many topics to give."
    )


class Topic(BaseModel):
    name: str
    size: int = Field(description="How many of the examples that were read are in it.")
    phrases: list[str] = Field(description="Those that best tell it from the other topics.")
    examples: list[int] = Field(description="The numbers of its examples, the most typical first.")


class Topics(BaseModel):
    topics: list[Topic]
    by: Literal["meaning", "words"]
    read: int = Field(description="How many examples were read. Of many, a sample is.")
    total: int
    stale: bool = Field(description="The examples have changed since someone named or merged these topics.")


@router.get("/datasets/{name}/topics", response={200: Topics, 202: training.JobState})
def list_topics(request: Request, name: str, wanted: Query[WantedTopics]) -> Status:
    """What the dataset's texts are about, the largest topic first.

    While they are being found, the reply is 202 with a job. Ask again when that has ended.
    """
    dataset = auth.dataset(request, name)
    if tree := finding.usable(dataset):
        return Status(200, finding.as_json(tree, wanted.count))
    return Status(202, training.shown(finding.start(dataset, user=request.auth.user, keeps_handiwork=True)))
