"""The topics that are shown of a tree, and the ways in which a person rearranges them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import TypeVar

from classifier.bayes.topics import naming, phrases
from classifier.bayes.topics.tree import Node

T = TypeVar("T")

MOST_TOPICS = 100


@dataclass(frozen=True)
class Topic:
    """One node, or several that a person merged. `given_name` is a person's."""

    nodes: tuple[int, ...]
    given_name: str = ""

    @property
    def key(self) -> str:
        """What a form or an address calls it. Within one tree, a key always means the same texts."""
        return "-".join(map(str, self.nodes))

    @property
    def is_as_found(self) -> bool:
        """Whether nobody has named or merged it."""
        return len(self.nodes) == 1 and not self.given_name


@dataclass(frozen=True)
class Described:
    """A topic as it is shown. `members` has the keys of all its texts, the typical ones first.

    `agreement` is the share of them that have its first phrase.
    """

    topic: Topic
    name: str
    phrases: list[str]
    agreement: float
    members: list[int]
    can_split: bool


def describe(nodes: Sequence[Node], topics: Sequence[Topic]) -> list[Described]:
    """Give each topic a name of its own, its phrases and its texts, the largest topic first."""
    taken = {topic.given_name.casefold() for topic in topics}
    described = []
    for topic in sorted(
        topics, key=lambda each: (-sum(nodes[place].size for place in each.nodes), each.nodes)
    ):
        parts = sorted((nodes[place] for place in topic.nodes), key=lambda node: -node.size)
        telling = _telling(parts)
        name = topic.given_name or naming.name(
            _leads(parts) or telling, sum(part.size for part in parts), taken
        )
        taken.add(name.casefold())
        typical = _in_turn([part.typical for part in parts])
        members = list(dict.fromkeys(chain(typical, *(_members(nodes, part) for part in parts))))
        can_split = len(parts) > 1 or bool(parts[0].halves)
        agreement = telling[0][1] if telling else 0.0
        wording = [phrase for phrase, _ in telling]
        described.append(Described(topic, name, wording, agreement, members, can_split))
    return described


def split(nodes: Sequence[Node], topic: Topic) -> list[Topic]:
    """Give the topics that were merged into this one, or else its halves, if it has any."""
    places = topic.nodes if len(topic.nodes) > 1 else nodes[topic.nodes[0]].halves
    return [Topic((place,)) for place in places]


def merge(topics: Sequence[Topic]) -> Topic:
    """Make one topic of several. It keeps the first name that a person gave."""
    name = next((topic.given_name for topic in topics if topic.given_name), "")
    return Topic(tuple(sorted(place for topic in topics for place in topic.nodes)), name)


def resize(nodes: Sequence[Node], topics: Sequence[Topic], count: int) -> list[Topic]:
    """Halve the widest topics, or join the nearest, towards this many. Named and merged ones are kept."""
    kept = [topic for topic in topics if not topic.is_as_found]
    free = {topic.nodes[0] for topic in topics if topic.is_as_found}
    wanted = min(count, MOST_TOPICS) - len(kept)

    def gap(place: int) -> tuple[float, int]:
        return nodes[place].gap, place

    while len(free) < wanted and (wide := [place for place in free if nodes[place].halves]):
        widest = max(wide, key=gap)
        free = free - {widest} | set(nodes[widest].halves)
    while len(free) > wanted and (joinable := _joinable(nodes, free)):
        nearest = min(joinable, key=gap)
        free = free - set(nodes[nearest].halves) | {nearest}
    return kept + [Topic((place,)) for place in sorted(free)]


def _leads(parts: Sequence[Node]) -> list[tuple[str, float]]:
    """A merged topic is named for each of its parts, and for none above the others."""
    leads = dict.fromkeys(part.phrases[0] for part in parts if part.phrases)
    return [(phrase, naming.LONE_DETAIL_SHARE) for phrase in leads] if len(leads) > 1 else []


def _telling(parts: Sequence[Node]) -> list[tuple[str, float]]:
    """The parts' phrases in turn, each with the share of all their texts that is known to have it."""
    size = sum(part.size for part in parts)
    shares: dict[str, float] = {}
    for phrase in _in_turn([list(part.phrases) for part in parts])[: phrases.MOST_PHRASES]:
        shares[phrase] = sum(part.shares_by_phrase.get(phrase, 0) * part.size for part in parts) / size
    return list(shares.items())


def _joinable(nodes: Sequence[Node], free: set[int]) -> list[int]:
    return [place for place, node in enumerate(nodes) if node.halves and free.issuperset(node.halves)]


def _members(nodes: Sequence[Node], node: Node) -> list[int]:
    return _in_turn([_members(nodes, nodes[half]) for half in node.halves]) or list(node.members)


def _in_turn(lists: Sequence[Sequence[T]]) -> list[T]:
    """The first of each list, then the second of each, and so on, with no repeats."""
    return list(dict.fromkeys(each for row in zip_longest(*lists) for each in row if each is not None))
