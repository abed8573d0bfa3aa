"""Reading and replacing the stored topics of a dataset or an inbox."""

from collections.abc import Sequence
from dataclasses import asdict

from django.db.models import Q

from classifier.bayes.topics import arranging
from classifier.bayes.topics.arranging import Described, Topic
from classifier.bayes.topics.tree import Node
from classifier.models import Change, Classifier, Dataset, TopicTree

# A dataset's topics are those of its examples, and a model's those of its inbox's unfamiliar messages.
Owner = Dataset | Classifier

_CHANGES_OF_TEXTS = (
    Change.Kind.IMPORT,
    Change.Kind.ADD,
    Change.Kind.EDIT,
    Change.Kind.DELETE,
    Change.Kind.COLUMNS,
)


def ownership(owner: Owner) -> dict[str, Owner]:
    """The field by which a tree or a job belongs to this owner."""
    return {"dataset": owner} if isinstance(owner, Dataset) else {"classifier": owner}


def latest(owner: Owner) -> TopicTree | None:
    """Give the topics that were last found, if any were."""
    return TopicTree.objects.filter(**ownership(owner)).first()


def replace(owner: Owner, nodes: Sequence[Node], first: Sequence[int], **facts: int) -> TopicTree:
    """Store new topics in place of the old, under a new key, so that no old form can act on them."""
    TopicTree.objects.filter(**ownership(owner)).delete()
    return TopicTree.objects.create(
        **ownership(owner),
        team_id=owner.team_id,
        nodes=[asdict(node) for node in nodes],
        topics=to_json([Topic((place,)) for place in first]),
        **facts,
    )


def nodes_of(tree: TopicTree) -> list[Node]:
    """Every topic that the tree could show."""
    return [Node(**node) for node in tree.nodes]


def topics_of(tree: TopicTree) -> list[Topic]:
    """The topics that it shows."""
    return [Topic(tuple(each["nodes"]), each["given_name"]) for each in tree.topics]


def to_json(topics: Sequence[Topic]) -> list[dict[str, object]]:
    """Spell topics as `TopicTree.topics` holds them."""
    return [{"nodes": list(topic.nodes), "given_name": topic.given_name} for topic in topics]


def describe(tree: TopicTree, count: int | None = None) -> list[Described]:
    """Give the topics as they are shown, the largest first, or else as near to this many as can be."""
    nodes = nodes_of(tree)
    topics = topics_of(tree)
    return arranging.describe(nodes, arranging.resize(nodes, topics, count) if count else topics)


def placed(tree: TopicTree) -> int:
    """Count the texts that are in a topic. The last node is the whole."""
    return int(tree.nodes[-1]["size"]) if tree.nodes else 0


def has_handiwork(tree: TopicTree) -> bool:
    """Whether someone has named or merged topics, which finding them again would lose."""
    return not all(topic.is_as_found for topic in topics_of(tree))


def is_stale(tree: TopicTree) -> bool:
    """Whether examples have been added, edited or deleted since a dataset's topics were found."""
    of_texts = Q(kind__in=_CHANGES_OF_TEXTS) | Q(details__original__kind__in=_CHANGES_OF_TEXTS)
    since = Change.objects.filter(dataset=tree.dataset_id, revision__gt=tree.revision, is_open=False)
    # An import that was under way has an earlier revision, and shows only in the size.
    return bool(tree.dataset and tree.dataset.size != tree.total) or since.filter(of_texts).exists()
