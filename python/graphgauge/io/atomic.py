"""Files that appear whole or not at all."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from graphgauge._base.errors import InputError
from graphgauge._base.types import PathLike


@contextmanager
def atomic_file(path: PathLike) -> Iterator[BinaryIO]:
    """Open a draft beside ``path``, which takes that name only once it is complete and on disk."""
    target = Path(path).resolve()
    draft = target.with_name(f".{target.name[:100]}.{os.urandom(6).hex()}.partial")
    try:
        if os.path.exists(path) and not os.path.isfile(path):
            # A device or a pipe cannot be swapped for a draft.
            with open(path, "wb") as file:
                yield file
            return
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as cause:
        raise InputError(f"cannot write {path}: {cause.strerror or cause}") from cause
    finally:
        if os.path.exists(draft):
            draft.unlink()


def write_text(path: PathLike, text: str) -> None:
    """Write ``text`` as UTF-8, whole or not at all."""
    with atomic_file(path) as file:
        file.write(text.encode(errors="backslashreplace"))
