"""Get a corpus's files: from the user's folder, out of an archive, or by a verified download."""

import http.client
import io
import logging
import shutil
import tarfile
import time
import urllib.error
import urllib.request
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

from headdiv_fairseq._errors import HeaddivError, first_line, require
from headdiv_fairseq._runs.output import whole_file
from headdiv_fairseq._runs.workdir import hash_files

from .archives import Download

logger = logging.getLogger("headdiv_fairseq")

_ATTEMPTS = 5
_COMPRESSED = ("", ".gz", ".xz", ".bz2")


@dataclass(frozen=True)
class Files:
    data_dir: Path | None
    downloads: Path

    def local(self, *names: str) -> Path | None:
        """The first of these names that the user's folder holds; the shallowest, if it has several."""
        for name in names if self.data_dir else ():
            found = [path for suffix in _COMPRESSED for path in Path(self.data_dir or "").rglob(name + suffix)]
            if found:
                depth = min(len(path.parts) for path in found)
                nearest = [path for path in found if len(path.parts) == depth]
                folders = ", ".join(sorted({str(path.parent) for path in nearest}))
                require(
                    len({path.parent for path in nearest}) == 1, f"{name} is in {folders}: give --data-dir one of them"
                )
                return nearest[0]
        return None

    def get(self, *names: str, source: Download | None = None) -> Path:
        """`names` are alternatives, and the first is the file's name in `source`."""
        if path := self.local(*names):
            return path
        wanted = " or ".join(names)
        if source is None:
            where = f"it is not in {self.data_dir}" if self.data_dir else "pass --data-dir"
            raise HeaddivError(f"{wanted} is missing, and cannot be downloaded: {where} (see docs/recipes.md)")
        archive = self.local(source.name, *source.other_names) if self.data_dir else self._download(source, names[0])
        if archive is None:
            raise HeaddivError(f"{wanted} is not in {self.data_dir}; it comes from {source.url}")
        if not archive.name.endswith((".tgz", ".zip")):
            return archive
        return _extract(archive, names[0], self.downloads / f"{archive.name}.files")

    def _download(self, source: Download, wanted: str) -> Path:
        try:
            return download(source, self.downloads)
        except HeaddivError as error:
            files = source.name if source.name.startswith(wanted) else f"{source.name} or its {wanted}"
            raise HeaddivError(
                f"{error}. Run again, or get {files} elsewhere, put it in a folder with the corpus's other files "
                f"(those downloaded so far are in {self.downloads}), and pass that folder as --data-dir"
            ) from error


def download(source: Download, folder: Path) -> Path:
    """Resumes after a cut connection. The file gets its name only once its checksum is right."""
    path, partial = folder / source.name, folder / f"{source.name}.part"
    if path.exists():
        return path
    folder.mkdir(parents=True, exist_ok=True)
    logger.info(f"downloading {source.url}")
    for attempt in range(_ATTEMPTS):
        try:
            _continue_download(source.url, partial)
            break
        except (OSError, http.client.HTTPException) as error:
            is_final = isinstance(error, urllib.error.HTTPError) and error.code < 500
            if is_final or attempt == _ATTEMPTS - 1:
                raise HeaddivError(f"cannot download {source.url}: {first_line(error)}") from error
            time.sleep(attempt)
    found = hash_files([partial])
    if found != source.sha256:
        partial.unlink()
        raise HeaddivError(f"{source.url} has the wrong checksum: SHA-256 {found}, not {source.sha256}")
    return partial.rename(path)


def _continue_download(url: str, partial: Path) -> None:
    have = partial.stat().st_size if partial.exists() else 0
    request = urllib.request.Request(url, headers={"Range": f"bytes={have}-"} if have else {})
    try:
        response = urllib.request.urlopen(request, timeout=60)
    except urllib.error.HTTPError as error:
        if error.code == http.HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:  # nothing is left to get
            return
        raise
    with response, open(partial, "ab" if response.status == http.HTTPStatus.PARTIAL_CONTENT else "wb") as stream:
        shutil.copyfileobj(response, stream)
        if response.length:
            raise ConnectionError("the connection was cut")


def _extract(archive: Path, name: str, folder: Path) -> Path:
    """By its base name alone, so that nothing in an archive decides where a file goes."""
    if (folder / name).exists():
        return folder / name
    try:
        with open(archive, "rb") as stream:
            for path, member in _members(archive.name, stream):
                if PurePosixPath(path).name == name:
                    with whole_file(folder / name, binary=True) as target:
                        shutil.copyfileobj(member, target)
                    return folder / name
    except (tarfile.TarError, zipfile.BadZipFile, EOFError) as error:
        raise HeaddivError(f"{archive} is damaged: {first_line(error)}") from error
    raise HeaddivError(f"{archive} does not hold {name}")


def _members(name: str, stream: IO[bytes]) -> Iterator[tuple[str, IO[bytes]]]:
    if name.endswith(".zip"):
        with zipfile.ZipFile(stream) as outer:
            for path in outer.namelist():
                if path.endswith(".zip"):  # DailyDialog keeps each split in a zip of its own
                    yield from _members(path, io.BytesIO(outer.read(path)))
                else:
                    yield path, outer.open(path)
        return
    with tarfile.open(fileobj=stream) as tar:
        for entry in tar:
            if entry.isfile() and (member := tar.extractfile(entry)):
                yield entry.name, member
