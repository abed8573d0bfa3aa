from typing import Any

from django import forms

from classifier import bayes
from classifier.bayes.meaning import encoders
from classifier.models import Classifier, Dataset
from classifier.services.classifiers import training


class TrainingForm(forms.Form):
    """Every field may be left out, so that a lone Train button gives the defaults."""

    name = forms.CharField(
        label="Model's name",
        required=False,
        max_length=100,
        help_text="An existing name makes its next version.",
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
    meaning = forms.BooleanField(label="Use meaning as well as words", required=False)
    alpha = forms.FloatField(
        label="Smoothing α",
        required=False,
        min_value=0,
        help_text="Added to every count. Left blank, Textbook uses 1 and Tuned chooses.",
        error_messages=dict.fromkeys(["invalid", "min_value"], "α must be a number, 0 or more."),
    )
    event_model = forms.ChoiceField(
        required=False,
        choices=[
            ("", "The preset's choice"),
            ("multinomial", "Multinomial: how often each word occurs"),
            ("bernoulli", "Bernoulli: which words occur, and which do not"),
            ("complement", "Complement: how unlike the other labels a text is"),
        ],
    )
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

    def __init__(
        self,
        dataset: Dataset,
        model: Classifier | None,
        *,
        name: str | None = None,
        settings: bayes.Settings | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if model and not settings:
            settings = training.last_settings(model)
        last = settings.to_json() if settings else {}
        given = last["priors"] if isinstance(last.get("priors"), dict) else {}
        self.initial = {
            **last,
            "name": name or (model or dataset).name,
            "stop_words": " ".join(last.get("stop_words", ())),
        }
        if given:
            self.initial["priors"] = "given"
        self._offer_meaning(dataset)
        self._offer_columns(dataset)
        self.labels = {f"prior_{label.pk}": label for label in dataset.labels.in_use()}
        for field, label in self.labels.items():
            initial = given.get(label.name, label.size)
            self.fields[field] = forms.FloatField(
                label=label.name, required=False, min_value=0, initial=initial
            )

    def _offer_columns(self, dataset: Dataset) -> None:
        field = self.fields["left_out"]
        assert isinstance(field, forms.ChoiceField)
        choices = [
            (place, column.name) for place, column in dataset.shown_columns.items() if column.is_feature
        ]
        field.choices = choices
        if len(choices) < 2:
            del self.fields["left_out"]

    def _offer_meaning(self, dataset: Dataset) -> None:
        source = encoders.source()
        if source.setting == encoders.OFF or not any(column.is_text for column in dataset.columns):
            del self.fields["meaning"]
            return
        field = self.fields["meaning"]
        if source.obstacle:
            field.disabled = True
            field.help_text = source.obstacle
            self.initial = {**self.initial, "meaning": False}
            return
        sentences = ["A pretrained model adds one more factor to Tuned, which helps most with few examples."]
        if source.setting == encoders.DEFAULT:
            sentences.append("It knows English only.")
        if source.is_on_hub:
            sentences.append("It is downloaded the first time.")
        field.help_text = " ".join([*sentences, "No text leaves this installation."])

    def prior_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self.labels]

    def settings(self) -> bayes.Settings:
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
            meaning=data.get("meaning", False),
            left_out=data.get("left_out", ()),
        )
