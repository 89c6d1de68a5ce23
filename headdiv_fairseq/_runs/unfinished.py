"""The work so far on an output file, kept in a folder beside it until the file is whole.

`output` is the file's start. Each line of `pieces.jsonl` vouches for a stretch of it, and names the input behind that.
For documents, a piece holds its texts' results instead. `answers` has an LLM's answers.
"""

import glob
import hashlib
import io
import json
import logging
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass, field
from itertools import islice
from pathlib import Path
from typing import IO, Any, TypeVar

from .._errors import require
from . import workdir
from .journal import Journal
from .migrations import is_an_llms, upgraded_result
from .output import PARTIAL_SUFFIX, file_or_stdout, is_replaced, refuse_overwriting, reporting, whole_file

logger = logging.getLogger("headdiv_fairseq")

FORMAT_VERSION = 1
_WORTH_KEEPING = 50  # records, unless --resume asks for it
_MANIFEST, _OUTPUT, _PIECES, _ANSWERS = _FILES = "manifest.json", "output", "pieces.jsonl", "answers"

Item = TypeVar("Item")


@dataclass(frozen=True)
class Settings:
    """All that decides the output, apart from the input."""

    values: dict[str, Any]
    versions: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class _Piece:
    records: int
    input_sha256: str
    size: int  # of its output, in bytes
    output_sha256: str
    is_cut_short: bool  # by a bad line, so it is done again: other batches could break a near-tie otherwise
    state: Any


class Work:
    """Where a command writes, a piece at a time. This one keeps nothing: it is for a terminal, a pipe or a device."""

    is_kept = False

    def __init__(self, output: IO[str]) -> None:
        self.output, self.records, self.journal = output, 0, Journal()

    def resume(
        self, settings: Callable[[], Settings], items: Iterator[Item], key: Callable[[Item], str]
    ) -> Iterator[tuple[list[Item], Any]]:
        """Takes each finished piece's items from `items`, and gives them with the state that was kept for it."""
        return iter(())

    def results(self, settings: Callable[[], Settings]) -> Iterator[Any]:
        """The states of all finished pieces, each a list of results that say whose they are."""
        return iter(())

    def keep(self, keys: list[str], state: Any = None, is_cut_short: bool = False) -> None:
        """What was written since the last piece is the output for the items with these keys."""
        self.output.flush()
        self.records += len(keys)


class _Kept(Work):
    is_kept = True
    output: io.StringIO

    def __init__(self, folder: Path, path: str, resumes: bool, advice: str) -> None:
        """advice: how to start again."""
        super().__init__(io.StringIO())
        self._folder, self._path, self._resumes, self._advice = folder, path, resumes, advice
        self.journal = Journal(folder / _ANSWERS)
        self._settings = Settings({})
        self._ends = {_OUTPUT: 0, _PIECES: 0}  # of what stands, in bytes
        self._is_started = False

    def resume(
        self, settings: Callable[[], Settings], items: Iterator[Item], key: Callable[[Item], str]
    ) -> Iterator[tuple[list[Item], Any]]:
        for piece in self._resumed_pieces(settings):
            own = list(islice(items, piece.records))
            require(
                workdir.hash_lines(map(key, own)) == piece.input_sha256,
                f"{self._folder} was started with another input, which differs in records {self.records + 1:,} to "
                f"{self.records + piece.records:,}: restore it, or {self._advice}",
            )
            yield own, piece.state

    def results(self, settings: Callable[[], Settings]) -> Iterator[Any]:
        return (upgraded_result(each) for piece in self._resumed_pieces(settings) for each in piece.state or ())

    def _resumed_pieces(self, settings: Callable[[], Settings]) -> Iterator[_Piece]:
        self._settings = settings()
        for piece, size in self._sound_pieces() if self._resumes else ():
            if piece.is_cut_short:
                break
            if not self.records:
                self._check_settings()
            yield piece
            self._count(piece, size)
        if self.records:
            logger.info(f"resuming: {self.records:,} records are done")

    def keep(self, keys: list[str], state: Any = None, is_cut_short: bool = False) -> None:
        data = self.output.getvalue().encode()
        self.output.seek(0)
        self.output.truncate()
        piece = _Piece(len(keys), workdir.hash_lines(keys), len(data), _sha256(data), is_cut_short, state)
        entry = json.dumps(asdict(piece)).encode() + b"\n"
        with reporting(self._path):
            self._start()
            for name, added in ((_OUTPUT, data), (_PIECES, entry)):
                with open(self._folder / name, "ab") as stream:
                    stream.write(added)
        self._count(piece, len(entry))

    def finish(self) -> None:
        with whole_file(self._path) as whole:
            if self.records:
                self._start()
                with open(self._folder / _OUTPUT, encoding="utf-8", newline="") as kept:
                    shutil.copyfileobj(kept, whole)
            whole.write(self.output.getvalue())

    def stored(self) -> int:
        """The finished records in the folder, whichever run made them."""
        return sum(piece.records for piece, _ in self._sound_pieces())

    def _start(self) -> None:
        """An earlier run's work is given up only when there is new work to put in its place."""
        if self._is_started:
            return
        for name, end in self._ends.items():
            with open(self._folder / name, "ab") as stream:
                stream.truncate(end)
        if not self.records:
            (self._folder / _MANIFEST).unlink(missing_ok=True)
            self._check_settings()
        workdir.record_versions(self._folder / _MANIFEST, FORMAT_VERSION, self._settings.versions, bool(self.records))
        self._is_started = True

    def _check_settings(self) -> None:
        workdir.start_or_resume(
            self._folder / _MANIFEST, FORMAT_VERSION, self._settings.values, None, True, self._advice
        )

    def _count(self, piece: _Piece, entry_size: int) -> None:
        self.records += piece.records
        self._ends[_OUTPUT] += piece.size
        self._ends[_PIECES] += entry_size

    def _sound_pieces(self) -> Iterator[tuple[_Piece, int]]:
        """With the sizes of their entries, up to the first that a kill or a full disk left half written."""
        if workdir.read_unless_damaged(self._folder / _MANIFEST, FORMAT_VERSION) is None:
            return
        with (
            suppress(FileNotFoundError, ValueError, TypeError),
            open(self._folder / _PIECES, "rb") as entries,
            open(self._folder / _OUTPUT, "rb") as output,
        ):
            for entry in entries:
                piece = _Piece(**json.loads(entry))
                if not entry.endswith(b"\n") or _sha256(output.read(piece.size)) != piece.output_sha256:
                    return
                yield piece, len(entry)


def check_output(path: str | None, resumes: bool, inputs: Iterable[str | Path | None]) -> None:
    is_file = _is_file(path)
    require(is_file or not resumes, "--resume needs -o with the name of a file, beside which the work is kept")
    kept = [_folder_of(str(path)) / name for name in _FILES if is_file]
    refuse_overwriting([path or "-", *kept], inputs)


def resumed_settings(path: str | None, resumes: bool) -> dict[str, Any]:
    """Those of the work that this run goes on from."""
    return (
        workdir.stored_settings(_folder_of(str(path)) / _MANIFEST, FORMAT_VERSION) if resumes and _is_file(path) else {}
    )


@contextmanager
def resumable(path: str | None, resumes: bool, starts_afresh: bool = False) -> Iterator[Work]:
    """What is written to the work's output becomes the file."""
    if not _is_file(path):
        with file_or_stdout(path) as output:
            yield Work(output)
        return
    with kept_work(path, resumes, starts_afresh) as work:
        yield work
        assert isinstance(work, _Kept)
        work.finish()


@contextmanager
def kept_work(path: str | None, resumes: bool, starts_afresh: bool = False) -> Iterator[Work]:
    """Work is kept with or without `resumes`, since nobody knows beforehand that a run will be cut off."""
    if path is None or not _is_file(path):
        yield Work(io.StringIO())
        return
    folder = _folder_of(path)
    with _owning(folder, path):
        # Where an LLM's answers were not written down, only its pieces have them.
        is_costly = is_an_llms(workdir.stored_settings(folder / _MANIFEST, FORMAT_VERSION))
        must_resume = is_costly and not (resumes or starts_afresh or (folder / _ANSWERS).exists())
        advice = "pass --overwrite to start again" if must_resume else "leave out --resume to start again"
        work = _Kept(folder, path, resumes or must_resume, advice)
        if answers := work.journal.count:
            logger.info(f"going on from the {answers:,} answers in {folder}")
        if (earlier := work.stored()) and not (resumes or must_resume or answers):
            logger.warning(f"starting again; to go on from the {earlier:,} records in {folder}, stop and add --resume")
        try:
            yield work
        except BaseException:
            work.journal.close()
            if answers := work.journal.count:
                logger.info(f"{answers:,} answers are kept in {folder}; the same command goes on from there")
            elif (count := work.stored()) >= (1 if resumes or earlier else _WORTH_KEEPING):
                how = "the same command goes on" if resumes or must_resume else "add --resume to go on"
                has_lines = (folder / _OUTPUT).is_file() and (folder / _OUTPUT).stat().st_size  # a document has none
                place = folder / _OUTPUT if has_lines else folder
                logger.info(f"{count:,} finished records are kept in {place}; {how} from there")
            else:
                _remove(folder)
            raise
        work.journal.close()
        _remove(folder)


@contextmanager
def _owning(folder: Path, path: str) -> Iterator[None]:
    is_ours = folder.is_dir() and ((folder / workdir.LOCK).exists() or not any(folder.iterdir()))
    require(is_ours or not folder.exists(), f"{folder} is in the way: the work on {path} is kept under that name")
    with ExitStack() as stack:
        with reporting(path):
            folder.mkdir(0o700, parents=True, exist_ok=True)  # the output may be private
            stack.enter_context(workdir.locked(folder / workdir.LOCK, f"another run is writing {path}"))
            workdir.remove_partial_files(folder)
            name = glob.escape(Path(os.path.realpath(path)).name[:100])
            for each in folder.parent.glob(f".{name}.{'[0-9a-f]' * 8}{PARTIAL_SUFFIX}"):  # of a killed `finish`
                each.unlink()
        yield


def _remove(folder: Path) -> None:
    """Whatever else someone put there stays."""
    with suppress(OSError):
        for name in (*_FILES, workdir.LOCK):
            (folder / name).unlink(missing_ok=True)
        folder.rmdir()


def _is_file(path: str | None) -> bool:
    return path is not None and path != "-" and is_replaced(path)


def _folder_of(path: str) -> Path:
    final = Path(os.path.realpath(path) if os.path.islink(path) else path)
    name = os.fsencode(final.name)
    return final.parent / f"{final.name if len(name) < 240 else _sha256(name)}.unfinished"


def _sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
