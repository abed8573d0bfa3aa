import ast
import re
import sys
from collections import Counter
from importlib.metadata import packages_distributions

from packaging.utils import canonicalize_name

from tests.support.sites import ROOT

MOST_MODULES = 20
# Celery and pydantic choose the versions of these.
PART_OF_ANOTHER = {"kombu", "pydantic_core"}


def test_no_folder_holds_too_many_modules_to_take_in():
    packages = [ROOT / name for name in ("classifier", "nbsite", "benchmarks", "tests")]
    modules = [path for package in packages for path in package.rglob("*.py") if path.name != "__init__.py"]
    folders = Counter(path.parent for path in modules if path.parent.name != "migrations")
    assert [folder for folder, count in folders.items() if count > MOST_MODULES] == []


def test_every_library_that_the_product_imports_is_required():
    requirements = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("requirements*.txt"))
    required = set(map(canonicalize_name, re.findall(r"^[\w-]+", requirements, re.MULTILINE)))
    sources = [path for name in ("classifier", "nbsite") for path in (ROOT / name).rglob("*.py")]
    imported = {name for path in sources for name in packages_imported_by(path)}
    imported -= {"classifier", "nbsite", *sys.stdlib_module_names, *PART_OF_ANOTHER}
    providers = packages_distributions()
    installed = sorted(imported & set(providers))
    assert "pydantic" in installed
    assert [name for name in installed if required.isdisjoint(map(canonicalize_name, providers[name]))] == []


def packages_imported_by(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (each.name.partition(".")[0] for each in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]
