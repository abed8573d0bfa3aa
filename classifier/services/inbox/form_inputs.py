"""A public form's inputs, and telling which of them each part of a post is meant for."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.utils.text import capfirst

from classifier.columns import Column, features_among
from classifier.models import Dataset, PublicForm
from classifier.services.data import column_edits
from classifier.services.submissions import contents

HONEYPOT = "leave_this_empty"
_HEADINGS = ("subject", "title", "name", "from", "sender")


@dataclass(frozen=True)
class Input:
    """One input of a form. An extra field has no `column`."""

    name: str
    title: str
    column: Column | None = None
    options: Sequence[str] = ()
    is_required: bool = False
    is_reply_address: bool = False
    # A snippet that was pasted before its column was renamed still posts one of these.
    other_names: Sequence[str] = ()


def inputs_of(form: PublicForm) -> list[Input]:
    """The inputs in the editor's order. Any that the editor has not placed come last."""
    every_column = contents.every_column(form.classifier)
    in_use = _still_in_use(form.classifier.dataset, every_column)
    columns = {column.name: column for column in in_use or features_among(every_column)}
    present = dict.fromkeys([*columns, *form.extra_fields])
    aliases = column_edits.aliases(form.classifier.dataset, every_column)
    aliases = {other: name for other, name in aliases.items() if other not in present}

    edited: dict[str, Any] = {}
    for each in form.inputs:
        if (name := aliases.get(each["name"], each["name"])) in present:
            edited.setdefault(name, each)
    options = contents.renamed(form.options, aliases)
    reply_field = _reply_field(form, list(columns.values()))
    return [
        Input(
            name=name,
            title=edited.get(name, {}).get("title") or default_title(name),
            column=columns.get(name),
            options=_options(options, columns.get(name)),
            is_required=edited.get(name, {}).get("required", False) and (bool(in_use) or name not in columns),
            is_reply_address=name == aliases.get(reply_field, reply_field),
            other_names=[other for other in aliases if aliases[other] == name],
        )
        for name in dict.fromkeys([*edited, *present])
    ]


def default_title(name: str) -> str:
    """What an input is called until the editor words it."""
    return capfirst(name.replace("_", " ")) or ""


def match(inputs: Sequence[Input], posted: Iterable[tuple[str, str]]) -> dict[str, str]:
    """The posted values under the names of the inputs that they mean, with any others under their own.

    Several values for one name are joined with commas, and blanks among them are left out.

    >>> match([Input("product", "Product")], [("Product[]", ""), ("Product[]", "web"), ("product", "app")])
    {'product': 'web, app'}
    """
    exact = {each.name for each in inputs}
    loose = {contents.name_key(other): each.name for each in inputs for other in each.other_names}
    loose |= {contents.name_key(each.name): each.name for each in reversed(inputs)}
    values: dict[str, list[str]] = {}
    for name, text in posted:
        if name not in exact:
            name = loose.get(contents.name_key(name), name.removesuffix("[]"))
        if text.strip():
            values.setdefault(name, []).append(text)
    return {name: ", ".join(texts) for name, texts in values.items()}


def _options(options: Mapping[str, list[str]], column: Column | None) -> Sequence[str]:
    """A column keeps its choices while it is of another kind, but offers them only as a category."""
    return options.get(column.name, ()) if column and column.is_category else ()


def _still_in_use(dataset: Dataset | None, every_column: Sequence[Column]) -> list[Column]:
    """The live version's features, less those that the dataset has since removed or come to ignore."""
    if dataset is None:
        return features_among(every_column)
    pairs = zip(every_column, dataset.columns, strict=False)
    return features_among([learnt for learnt, today in pairs if today.is_feature])


def _reply_field(form: PublicForm, columns: Sequence[Column]) -> str:
    """Until the editor chooses, the name tells. A column called `reply` is a model's text.

    So is one called `email`, if no other column could hold the message.
    """
    if form.reply_field is not None:
        return form.reply_field
    texts = [each for each in columns if each.is_text and contents.name_key(each.name) not in _HEADINGS]
    others = [each.name for each in columns if [each] not in (texts, columns)]
    mail_columns = [name for name in others if "mail" in contents.name_key(name)]
    names = [*form.extra_fields, *mail_columns]
    return next((name for name in names if contents.name_key(name) in contents.REPLY_FIELD_NAMES), "")
