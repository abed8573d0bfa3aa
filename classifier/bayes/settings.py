"""What a user may choose about training."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Literal, get_args

from classifier.errors import Refusal

Preset = Literal["tuned", "textbook"]
EventModel = Literal["multinomial", "bernoulli", "complement"]
EncoderChoice = Literal["english", "multilingual"]
Priors = str | Mapping[str, float]
PRESETS: tuple[Preset, ...] = get_args(Preset)
EVENT_MODELS: tuple[EventModel, ...] = get_args(EventModel)
ENCODERS: tuple[EncoderChoice, ...] = get_args(EncoderChoice)
LARGEST_ALPHA = 1e100
MOST_STOP_WORDS = 10_000


@dataclass(frozen=True)
class Settings:
    """None leaves the choice to the preset: Textbook takes α = 1 and multinomial.

    `priors` is "data", "uniform" or a weight per label name; weights need not sum to 1.
    `pairs` and `presence` force those options on; left off, Tuned may still choose them.
    `whole_text` has Tuned read a mail's markup, quoted thread and signature too, as Textbook always does.
    `meaning` is a factor from a pretrained sentence encoder, which Tuned keeps wherever it helps. With None,
    Tuned counts words only if no encoder can be had, whereas True refuses to train then. False never uses it.
    `encoder` is "english" or "multilingual". With None, the examples' languages decide.
    `left_out` has the places, from 0, of columns that the model is not to use.
    """

    preset: str = "tuned"
    alpha: float | None = None
    event_model: str | None = None
    priors: Priors = "data"
    pairs: bool = False
    presence: bool = False
    stop_words: Sequence[str] = ()
    whole_text: bool = False
    meaning: bool | None = None
    left_out: Sequence[int] = ()
    encoder: str | None = None

    def __post_init__(self) -> None:
        if self.preset not in PRESETS:
            raise Refusal("The preset must be tuned or textbook.")
        if self.event_model is not None and self.event_model not in EVENT_MODELS:
            raise Refusal("The event model must be multinomial, bernoulli or complement.")
        if not isinstance(self.pairs, bool) or not isinstance(self.presence, bool):
            raise Refusal("The settings pairs and presence must be true or false.")
        if not isinstance(self.whole_text, bool) or not isinstance(self.meaning, bool | None):
            raise Refusal("The settings whole_text and meaning must be true or false.")
        if self.meaning and self.preset != "tuned":
            raise Refusal("Meaning needs the Tuned preset. Textbook is the formulas alone.")
        if self.encoder is not None and self.encoder not in ENCODERS:
            raise Refusal("The encoder must be english or multilingual.")
        if not _is_list_of_strings(self.stop_words):
            raise Refusal("Stop words must be a list of words.")
        if len(self.stop_words) > MOST_STOP_WORDS:
            raise Refusal(f"A model can have at most {MOST_STOP_WORDS:,} stop words.")
        object.__setattr__(self, "left_out", _checked_places(self.left_out))
        object.__setattr__(self, "alpha", checked_alpha(self.alpha))
        object.__setattr__(self, "priors", checked_priors(self.priors))
        object.__setattr__(self, "stop_words", tuple(self.stop_words))

    def changed(self, **changes: Any) -> "Settings":
        """Give these settings with the named ones replaced. A change to Textbook stops requiring meaning."""
        if self.meaning and changes.get("preset") == "textbook":
            changes.setdefault("meaning", None)
        return replace(self, **changes)

    @property
    def cuts_mail(self) -> bool:
        """Whether only the message itself is read of a mail."""
        return self.preset == "tuned" and not self.whole_text

    def to_json(self) -> dict[str, Any]:
        """Give the settings as they are stored, and as the API takes them."""
        return {**vars(self), "stop_words": list(self.stop_words), "left_out": list(self.left_out)}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Settings":
        """Read stored settings. Missing keys take their defaults, but those from before meaning have none."""
        names = [field.name for field in fields(cls)]
        if not isinstance(data, Mapping) or not set(data) <= set(names):
            raise Refusal(f"Settings must be an object with no keys but {', '.join(names)}.")
        return cls(**{"meaning": False, **data})


def checked_alpha(alpha: float | None) -> float | None:
    """Give α as a float, or refuse it."""
    if alpha is None:
        return None
    if not _is_amount(alpha):
        raise Refusal("α (alpha) must be a finite number from 0 to 1e100. The usual choice is 1.")
    return abs(float(alpha))


def checked_priors(priors: Priors) -> Priors:
    """Give priors with floats for any weights, or refuse them."""
    if priors in ("data", "uniform"):
        return priors
    if not isinstance(priors, Mapping):
        raise Refusal("Priors must be data, uniform, or a weight for each label.")
    if not all(isinstance(label, str) and _is_amount(weight) for label, weight in priors.items()):
        raise Refusal("Each label's prior must be a finite number, 0 or more.")
    if not any(priors.values()):
        raise Refusal("At least one label's prior must be above 0.")
    return {label: float(weight) for label, weight in priors.items()}


def prior_weights(priors: Priors, labels: Sequence[str], examples: Sequence[int]) -> Sequence[float]:
    """Give each label's prior, before division by their sum."""
    if priors == "data":
        return examples
    if isinstance(priors, str):
        return [1] * len(labels)
    for label in labels:
        if label not in priors:
            raise Refusal(f"The priors leave out the label “{label}”. Give every label a weight.")
    if not any(priors[label] for label in labels):
        raise Refusal("At least one label with examples must have a prior above 0.")
    return [priors[label] for label in labels]


def _is_list_of_strings(value: object) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(item, str) for item in value)


def _checked_places(places: Sequence[int]) -> tuple[int, ...]:
    if not isinstance(places, list | tuple) or not all(type(place) is int and place >= 0 for place in places):
        raise Refusal("The setting left_out must be a list of columns' places, counted from 0.")
    return tuple(sorted(set(places)))


def _is_amount(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value <= LARGEST_ALPHA
