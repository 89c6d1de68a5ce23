"""The corpus in the forward model's subwords and dictionaries, through fairseq-preprocess."""

import logging
import math
import re
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

from .._errors import require
from .._formats.lines import stream_text
from .._language.codes import plain_language
from .._language.pieces import UNKNOWN
from .._loading.folders import ModelFolder
from .._loading.load import load_model, with_attention
from .._loading.model import Model, Side
from .._loading.vocabulary import UNK, Vocabulary
from .._options.running import ModelSettings
from .._runs.output import remove, whole_path, write_json, write_lines
from .._runs.workdir import hash_files, record_versions, start_or_resume
from .._translation.versions import text_versions
from .corpus import Parallel
from .job import FORMAT_VERSION, Job
from .verify import changed_file, hashes

logger = logging.getLogger("headdiv_fairseq")

_MOST_PARTS = 1000


def load_forward_model(path: str, job: Job) -> Model:
    folder = ModelFolder.find(path, ModelSettings())
    require(not folder.is_hub, f"--binarize needs a fairseq model, and {path} is no file or folder of one")
    model = with_attention(load_model(folder), "--binarize")
    if model.direction_is_guessed:
        model = with_attention(load_model(ModelFolder.find(path, ModelSettings(None, *job.languages))), "--binarize")
    require(
        [*map(plain_language, model.languages)] == [*map(plain_language, job.languages)],
        "--binarize needs a model from {} to {}, but this one goes from {} to {}".format(
            *job.languages, *model.languages
        ),
    )
    return model


def _is_whole(part: Path, record: dict[str, Any], manifest: dict[str, Any]) -> bool:
    """0.1.0 hashed nothing, so its parts stand for as long as its corpus does."""
    entry = record.get("parts", {}).get(part.name)
    if entry is None:
        return part.exists() and "sha256" not in manifest
    return entry["corpus"] == manifest.get("sha256") and changed_file(part, entry["sha256"]) is None


@dataclass(frozen=True)
class Binarizer:
    job: Job
    forward: Model
    valid: Parallel | None
    part_size: int
    workers: int

    def run(self, manifest: dict[str, Any]) -> list[Path]:
        """The folders to give fairseq-train. Parts take pairs in turn, so each has the same mixture."""
        job, pairs = self.job, manifest["counts"]["pairs"]["written"]
        require(pairs, "every pair was dropped, so there is nothing to binarise")
        count = math.ceil(pairs / self.part_size)
        require(count <= _MOST_PARTS, f"--part-size gives {count:,} parts, and the limit is {_MOST_PARTS:,}: raise it")
        settings = self.forward.fingerprint() | {"part_size": self.part_size}
        settings["--valid_sha256"] = self.valid and hash_files([self.valid.source, self.valid.target])
        del settings["model_sha256"]
        record = start_or_resume(job.binarized, FORMAT_VERSION, settings, among_other_files=True)
        parts = [job.out / "bin"] if count == 1 else [job.out / f"bin{number + 1}" for number in range(count)]
        pending = [part for part in parts if not _is_whole(part, record, manifest)]
        if pending:
            current = text_versions(self.forward, job.pre_encoded)
            record = record_versions(job.binarized, FORMAT_VERSION, current, len(pending) < count)
        dictionaries = self._dictionaries()
        for part in pending:
            if part.exists():
                logger.warning(f"{part} is damaged or older than the corpus, so it is made again")
            corpus = zip(*(stream_text(path) for path in job.corpus[:2]), strict=True)
            splits: dict[str, Iterable[tuple[str, str]]] = {"train": islice(corpus, parts.index(part), None, count)}
            if self.valid is not None and part == parts[0]:  # fairseq validates on the first part only
                splits["valid"] = self.valid
            written = self._write_part(part, splits, dictionaries)
            record.setdefault("parts", {})[part.name] = {"corpus": manifest.get("sha256"), "sha256": written}
            write_json(job.binarized, record)
        return parts

    def _dictionaries(self) -> list[Vocabulary]:
        """With the tag and the filler as whole words, in a dictionary's unused places if it has any."""
        source, target = self.forward.source.vocabulary, self.forward.target.vocabulary
        symbols, counts = list(source.symbols), list(source.counts)
        for marker in (each for each in self.job.rules.markers if each not in source.indices):
            unused = next((symbol for symbol in symbols if re.fullmatch(r"madeupword\d+", symbol)), None)
            if unused is None:
                logger.warning(
                    f"{marker} was added to the dictionary, which no longer fits the forward model's weights"
                )
                symbols, counts = [*symbols, marker], [*counts, 1]
            else:
                symbols[symbols.index(unused)] = marker
        marked = replace(source, symbols=symbols, counts=counts)
        return [marked, marked if source.symbols == target.symbols else target]

    def _write_part(
        self, part: Path, splits: dict[str, Iterable[tuple[str, str]]], dictionaries: list[Vocabulary]
    ) -> dict[str, str]:
        """Returns the hashes of its files."""
        languages = self.job.languages
        with whole_path(part) as scratch:
            scratch.mkdir()
            command = [sys.executable, "-m", "fairseq_cli.preprocess", "-s", languages[0], "-t", languages[1]]
            command += ["--destdir", ".", "--workers", str(self.workers)]
            for flag, language, dictionary in zip(("--srcdict", "--tgtdict"), languages, dictionaries, strict=True):
                write_lines(scratch / f"text.dict.{language}", dictionary.lines())
                command += [flag, f"text.dict.{language}"]
            for split, pairs in splits.items():
                self._write_pieces(pairs, *(scratch / f"text.{split}.{language}" for language in languages))
                command += [f"--{split}pref", f"text.{split}"]
            done = subprocess.run(command, cwd=scratch, capture_output=True, errors="replace", check=False)
            require(
                not done.returncode,
                f"fairseq-preprocess failed: {(done.stderr.strip().splitlines() or ['killed'])[-1]}",
            )
            for path in [*scratch.glob("text.*"), *scratch.glob("preprocess.log")]:
                path.unlink()
            for language, dictionary in zip(languages, dictionaries, strict=True):
                write_lines(scratch / f"dict.{language}.txt", dictionary.lines())  # fairseq drops the overwrite flags
            written = hashes(sorted(scratch.iterdir()))
            for path in part.iterdir() if part.is_dir() else ():
                if path.name not in written:  # such as a test set that the user added
                    path.rename(scratch / path.name)
            remove(part)
        return written

    def _write_pieces(self, pairs: Iterable[tuple[str, str]], source_path: Path, target_path: Path) -> None:
        with open(source_path, "w", encoding="utf-8") as sources, open(target_path, "w", encoding="utf-8") as targets:
            for source, target in pairs:
                print(*self._pieces(self.forward.source, source, self.job.rules.markers), file=sources)
                print(*self._pieces(self.forward.target, target, []), file=targets)

    def _pieces(self, side: Side, text: str, markers: list[str]) -> list[str]:
        encode = side.codec.split if self.job.pre_encoded else side.codec.encode
        stretches = re.split(rf"(?<!\S)({'|'.join(map(re.escape, markers))})(?!\S)", text) if markers else [text]
        pieces = [piece for each in stretches for piece in ([each] if each in markers else encode(each))]
        control = side.vocabulary.symbols[:UNK]
        return [UNKNOWN if piece in control else piece for piece in pieces]
