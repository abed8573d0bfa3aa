from collections import Counter

from tests.support.sites import ROOT

MOST_MODULES = 20


def test_no_folder_holds_too_many_modules_to_take_in():
    packages = [ROOT / name for name in ("classifier", "nbsite", "benchmarks", "tests")]
    modules = [path for package in packages for path in package.rglob("*.py") if path.name != "__init__.py"]
    folders = Counter(path.parent for path in modules if path.parent.name != "migrations")
    assert [folder for folder, count in folders.items() if count > MOST_MODULES] == []
