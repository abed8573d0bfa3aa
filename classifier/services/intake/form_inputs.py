"""A public form's inputs, and telling which of them each part of a post is meant for."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from django.utils.text import capfirst

from classifier.columns import Column
from classifier.models import PublicForm
from classifier.services.submissions import contents

HONEYPOT = "leave_this_empty"


@dataclass(frozen=True)
class Input:
    """One input of a form. An extra field has no `column`."""

    name: str
    title: str
    column: Column | None = None
    options: Sequence[str] = ()
    is_required: bool = False
    is_reply_address: bool = False


def inputs_of(form: PublicForm) -> list[Input]:
    """The inputs in the editor's order. Any that the editor has not placed come last."""
    columns = {column.name: column for column in contents.columns(form.classifier)}
    present = dict.fromkeys([*columns, *form.extra_fields])
    edited = {each["name"]: each for each in form.inputs if each["name"] in present}
    reply_field = _reply_field(form, present)
    return [
        Input(
            name=name,
            title=edited.get(name, {}).get("title") or default_title(name),
            column=columns.get(name),
            options=_options(form, columns.get(name)),
            is_required=edited.get(name, {}).get("required", False),
            is_reply_address=name == reply_field,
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
    loose = {contents.name_key(each.name): each.name for each in reversed(inputs)}
    values: dict[str, list[str]] = {}
    for name, text in posted:
        if name not in exact:
            name = loose.get(contents.name_key(name), name.removesuffix("[]"))
        if text.strip():
            values.setdefault(name, []).append(text)
    return {name: ", ".join(texts) for name, texts in values.items()}


def _options(form: PublicForm, column: Column | None) -> Sequence[str]:
    """A column keeps its choices while it is of another kind, but offers them only as a category."""
    return form.options.get(column.name, ()) if column and column.is_category else ()


def _reply_field(form: PublicForm, names: Iterable[str]) -> str:
    if form.reply_field is not None:
        return form.reply_field
    return next((name for name in names if contents.name_key(name) in contents.REPLY_FIELD_NAMES), "")
