"""An import hook that resolves the old paths in `table`, each only when a program asks for it."""

import functools
import importlib
import pkgutil
import sys
from collections.abc import Sequence
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

from classifier.released import table

_PACKAGES_OF_MOVED_MODULES = {path.rpartition(".")[0] for path in table.MODULES}
_MODULES_WITH_OLD_NAMES = table.NAMES.keys() | _PACKAGES_OF_MOVED_MODULES


def install() -> None:
    """Put the hook ahead of Python's own finders."""
    sys.meta_path.insert(0, _Finder())


class _Finder(MetaPathFinder):
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name in table.MODULES:
            return ModuleSpec(name, _MovedModuleLoader())
        if name not in _MODULES_WITH_OLD_NAMES:
            return None
        spec = PathFinder.find_spec(name, path)
        if spec and spec.origin:
            spec.loader = _OldNamesLoader(name, spec.origin)
        return spec


class _MovedModuleLoader(Loader):
    """Makes the old path another name for the very same module."""

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = importlib.import_module(table.MODULES[module.__name__])


class _OldNamesLoader(SourceFileLoader):
    """Loads a module as usual, and has it look in the table for the names that it lacks."""

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        vars(module)["__getattr__"] = functools.partial(_resolve_old_name, module.__name__)


def _resolve_old_name(module: str, name: str) -> Any:
    if present := table.NAMES.get(module, {}).get(name):
        return pkgutil.resolve_name(present if ":" in present else f"{module}:{present}")
    if f"{module}.{name}" in table.MODULES:
        return importlib.import_module(f"{module}.{name}")
    raise AttributeError(f"module {module!r} has no attribute {name!r}")
