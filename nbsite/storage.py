import os
from pathlib import Path
from typing import IO, Any

from django.core.files.storage import FileSystemStorage


class Storage(FileSystemStorage):
    """A saved file is on disk. A failed one leaves no part behind, so a full disk gets the space back."""

    def save(self, name: str | None, content: IO[Any], max_length: int | None = None) -> str:
        name = self.get_available_name(name or content.name, max_length)
        try:
            name = super().save(name, content, max_length)
            path = Path(self.path(name))
            _sync(path)
            _sync(path.parent)
        except Exception:
            self.delete(name)
            raise
        return name


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
