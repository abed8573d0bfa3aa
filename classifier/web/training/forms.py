from typing import Any

from django import forms

from classifier import bayes
from classifier.bayes.meaning import encoders
from classifier.models import Dataset, Question

EVENT_MODELS = [
    ("", "The preset's choice"),
    ("multinomial", "Multinomial: how often each word occurs"),
    ("bernoulli", "Bernoulli: which words occur, and which do not"),
    ("complement", "Complement: how unlike the other labels a text is"),
]


class TrainingForm(forms.Form):
    """A lone Train button posts none of the settings, and so changes none."""

    name = forms.CharField(
        label="Model's name",
        required=False,
        max_length=100,
        help_text="An existing name makes its next version. A new one makes a model to compare with.",
    )
    preset = forms.ChoiceField(
        required=False,
        initial="tuned",
        widget=forms.RadioSelect,
        choices=[
            ("tuned", "Tuned: finds the most accurate settings by itself"),
            ("textbook", "Textbook: exactly the formulas on the blackboard"),
        ],
    )
    words_only = forms.BooleanField(
        label="Count words only",
        required=False,
        help_text="Otherwise Tuned also uses a text's meaning, which helps most with few examples.",
    )
    encoder = forms.ChoiceField(
        label="Languages",
        required=False,
        choices=[
            ("", "Go by the examples"),
            ("english", "English only"),
            ("multilingual", "Many languages"),
        ],
        help_text="With many, examples in one language can sort texts in another. That is slower, and needs "
        f"a download of {encoders.MULTILINGUAL_MEGABYTES} MB the first time.",
    )
    alpha = forms.FloatField(
        label="Smoothing α",
        required=False,
        min_value=0,
        help_text="Added to every count. Left blank, Textbook uses 1 and Tuned chooses.",
        error_messages=dict.fromkeys(["invalid", "min_value"], "α must be a number, 0 or more."),
    )
    event_model = forms.ChoiceField(required=False, choices=EVENT_MODELS)
    pairs = forms.BooleanField(label="Count pairs of neighbouring words too", required=False)
    presence = forms.BooleanField(label="Count a word once per example", required=False)
    whole_text = forms.BooleanField(
        label="Read the whole text",
        required=False,
        help_text="Otherwise Tuned leaves out a mail's markup, quoted thread, signature and disclaimer.",
    )
    stop_words = forms.CharField(
        required=False,
        widget=forms.Textarea({"rows": 2}),
        help_text="Words to leave out, with spaces or commas between.",
    )
    left_out = forms.TypedMultipleChoiceField(
        label="Columns to leave out of this model",
        required=False,
        coerce=int,
        widget=forms.CheckboxSelectMultiple,
    )
    priors = forms.ChoiceField(
        required=False,
        choices=[
            ("data", "From the data"),
            ("uniform", "The same for every label"),
            ("given", "Set by hand, below"),
        ],
    )

    def __init__(self, question: Question, name: str, settings: bayes.Settings, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        dataset = question.dataset
        self._before = settings
        given = {} if isinstance(settings.priors, str) else settings.priors
        self.initial = {
            **settings.to_json(),
            "name": name,
            "stop_words": " ".join(settings.stop_words),
            "words_only": settings.meaning is False,
        }
        if given:
            self.initial["priors"] = "given"
        if encoders.source().obstacle or not any(column.is_text for column in dataset.columns):
            del self.fields["words_only"]
        if "words_only" not in self.fields or encoders.source().multilingual is None:
            del self.fields["encoder"]
        self._offer_columns(dataset)
        if question.several:
            self._offer_only_what_several_labels_take()
        given_a_prior = [] if question.several else list(question.labels.in_use())
        self.labels = {f"prior_{label.pk}": label for label in given_a_prior}
        for field, label in self.labels.items():
            initial = given.get(label.name, label.size)
            self.fields[field] = forms.FloatField(
                label=label.name, required=False, min_value=0, initial=initial
            )

    def _offer_only_what_several_labels_take(self) -> None:
        """Each label is its own yes or no, so there is no complement, and no prior to set by hand."""
        event_model, priors = self.fields["event_model"], self.fields["priors"]
        assert isinstance(event_model, forms.ChoiceField)
        assert isinstance(priors, forms.ChoiceField)
        event_model.choices = [each for each in EVENT_MODELS if each[0] != "complement"]
        priors.choices = [("data", "From the data"), ("uniform", "Even odds for each label (Textbook only)")]

    def _offer_columns(self, dataset: Dataset) -> None:
        field = self.fields["left_out"]
        assert isinstance(field, forms.ChoiceField)
        choices = [
            (place, column.name) for place, column in dataset.shown_columns.items() if column.is_feature
        ]
        field.choices = choices
        # A column that the dataset ignores today stays left out, in case it is used again.
        self._left_out_unseen = set(self._before.left_out) - {place for place, _ in choices}
        if len(choices) < 2:
            del self.fields["left_out"]

    def prior_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self.labels]

    def settings(self) -> bayes.Settings | None:
        """The settings that were posted, or None if there were none."""
        if not any(name in self.data for name in self.fields if name != "name"):
            return None
        data = self.cleaned_data
        by_hand = {label.name: data[name] for name, label in self.labels.items() if data[name] is not None}
        return bayes.Settings(
            preset=data["preset"] or "tuned",
            alpha=data["alpha"],
            event_model=data["event_model"] or None,
            priors=by_hand if data["priors"] == "given" else data["priors"] or "data",
            pairs=data["pairs"],
            presence=data["presence"],
            stop_words=tuple(data["stop_words"].replace(",", " ").split()),
            whole_text=data["whole_text"],
            meaning=self._meaning(),
            encoder=data.get("encoder", self._before.encoder) or None,
            left_out=[*data.get("left_out", ()), *self._left_out_unseen],
        )

    def _meaning(self) -> bool | None:
        """A model that required meaning goes on doing so, wherever it can have it."""
        if self.cleaned_data.get("words_only", self._before.meaning is False):
            return False
        if self._before.meaning and "words_only" in self.fields and self.cleaned_data["preset"] != "textbook":
            return True
        return None
