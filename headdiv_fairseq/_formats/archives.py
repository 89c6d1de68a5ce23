"""Files that are read whole, and the zip archives that Word and Excel save."""

import io
import os
import zipfile
from pathlib import Path

from .._errors import HeaddivError, require
from .lines import display_name, opened

MOST_BYTES = 200 * 2**20  # of a file, and of all that an archive holds
_TOO_LARGE = f"the limit of {MOST_BYTES >> 20} MB for a document"


def read_bytes(path: str | Path) -> bytes:
    with opened(path) as (_, stream):
        data: bytes = stream.read(MOST_BYTES + 1)
    require(len(data) <= MOST_BYTES, f"{display_name(path)} is larger than {_TOO_LARGE}")
    return data


def version_of(path: str) -> object:
    """Equal while a file stays as it is, as a key for what was read from it. A pipe is read each time."""
    status = os.stat(path) if os.path.isfile(path) else None
    return (status.st_ino, status.st_mtime_ns, status.st_size) if status else object()


def archive(name: str, data: bytes, kind: str) -> zipfile.ZipFile:
    """The library unpacks no more of a member than the archive declares."""
    try:
        found = zipfile.ZipFile(io.BytesIO(data))
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        raise HeaddivError(
            f"{name} is not valid {kind}: it is cut short, of an older kind, or has a password"
        ) from None
    require(sum(each.file_size for each in found.infolist()) <= MOST_BYTES, f"{name} unpacks to more than {_TOO_LARGE}")
    return found
