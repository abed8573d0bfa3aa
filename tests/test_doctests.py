"""The worked examples in the source's docstrings are true."""

import doctest
import importlib

import pytest

from tests.support.sites import ROOT

MODULES = [
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    for package in ("classifier", "nbsite", "benchmarks")
    for path in sorted((ROOT / package).rglob("*.py"))
    if ">>> " in path.read_text(encoding="utf-8")
]


@pytest.mark.parametrize("module", MODULES)
def test_a_docstrings_example_gives_what_it_shows(module):
    result = doctest.testmod(importlib.import_module(module))
    assert result.attempted
    assert not result.failed
