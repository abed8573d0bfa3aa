"""A program that imports what a release offered keeps working."""

import functools
import importlib
import inspect
import json
import subprocess
import sys
from itertools import takewhile

import pytest

from classifier.released import table
from tests.support.sites import ROOT

RELEASED = ROOT / "tests" / "fixtures" / "released"
NAMES = json.loads((RELEASED / "names.json").read_text())
MODULES = (RELEASED / "modules.txt").read_text().split()
# Every public constant, function, class, field and method of 0.1.0. An optional argument ends in "=".
SURFACE = (RELEASED / "surface.txt").read_text().splitlines()


def arguments_still_fit(function, released):
    """The released arguments come first and in order, unless they go by keyword. Any new one is optional."""
    parameters = [
        parameter
        for parameter in inspect.signature(function).parameters.values()
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        or parameter.name in released
    ]
    names = [parameter.name for parameter in parameters]
    positional = [
        parameter.name for parameter in parameters if parameter.kind == parameter.POSITIONAL_OR_KEYWORD
    ]
    kept = [name for name in released if name in positional]
    added = [parameter for parameter in parameters if parameter.name not in released]
    return (
        set(released) <= set(names)
        and positional[: len(kept)] == kept
        and all(parameter.default is not parameter.empty for parameter in added)
    )


def is_field(owner, name):
    annotated = any(name in vars(each).get("__annotations__", {}) for each in getattr(owner, "__mro__", ()))
    return annotated or name in getattr(owner, "declared_fields", {})


def still_works(line):
    """Whether a line of the surface resolves and, if it has arguments, takes every call that it took."""
    path, is_callable, arguments = line.removesuffix(")").partition("(")
    module, _, dotted = path.partition(":")
    found = importlib.import_module(module)
    for name in dotted.split("."):
        owner, found = found, getattr(found, name, None)
        if not hasattr(owner, name):
            return is_field(owner, name)
    if not is_callable:
        return True
    if inspect.isfunction(inspect.getattr_static(owner, name, None)) and inspect.isclass(owner):
        found = functools.partial(found, "self")
    return callable(found) and takes(inspect.signature(found), arguments.replace(",", " ").split())


def takes(signature, arguments):
    """Each argument is given its own name as its value: by place, by keyword, and only the required ones."""
    positional = [each.rstrip("=") for each in takewhile(lambda each: each[0] != "*", arguments)]
    named = {each.rstrip("="): each.rstrip("=") for each in arguments if each[0] != "*"}
    try:
        bound = signature.bind(*positional, **{name: name for name in named if name not in positional})
        signature.bind(**named)
        signature.bind(**{name: name for name in named if name in arguments})
    except TypeError:
        return False
    return all(name == value for name, value in bound.arguments.items() if isinstance(value, str))


def test_everything_public_still_resolves_and_takes_the_released_call():
    broken = [line.partition("(")[0] for line in SURFACE if not still_works(line)]
    assert broken == []


def test_every_released_module_imports_by_its_path_and_from_its_package():
    for path in MODULES:
        package, _, name = path.rpartition(".")
        module = importlib.import_module(path)
        if package:
            assert getattr(__import__(package, fromlist=[name]), name) is module


def test_a_moved_module_is_the_same_module_under_both_paths():
    for old, new in table.MODULES.items():
        assert importlib.import_module(old) is importlib.import_module(new)
        assert sys.modules[new].__name__ == new


def test_every_released_function_and_class_is_there_and_takes_its_arguments():
    broken = []
    for path, arguments in NAMES.items():
        module, _, name = path.partition(":")
        found = getattr(importlib.import_module(module), name, None)
        if found is None or (arguments and not arguments_still_fit(found, arguments)):
            broken.append(path)
    assert broken == []


def test_every_entry_of_the_table_leads_somewhere():
    for module, names in table.NAMES.items():
        for name in names:
            assert getattr(importlib.import_module(module), name) is not None


def test_an_old_path_works_as_the_first_import_of_a_program():
    program = "import classifier.bayes.held_out as old; from classifier import tabular; "
    program += "print(old.__name__, tabular.sheets.__name__)"
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=ROOT, text=True)
    assert printed.split() == ["classifier.bayes.leave_one_out", "classifier.tabular.readers.xlsx"]


def test_a_name_that_never_was_is_still_an_error():
    with pytest.raises(ImportError):
        from classifier.services import nothing  # noqa: F401
