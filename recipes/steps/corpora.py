"""Each corpus, from its published files to SET.LANGUAGE, with further references in SET.LANGUAGE.1 and on."""

import json
import random
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from pathlib import Path

from headdiv_fairseq._errors import HeaddivError, require
from headdiv_fairseq._formats.lines import read_lines, stream_text
from headdiv_fairseq._formats.parallel import require_equal_counts
from headdiv_fairseq._metrics.scripts import with_commas_below
from headdiv_fairseq._runs.output import whole_file, write_lines

from . import archives
from .files import Files
from .formats import Pair, read_iwslt_text, read_pairs, read_sgml, read_tmx

_NIST_SETS, _NIST_REFERENCES = ("MT03", "MT04", "MT05", "MT06"), 4
_REAL_PAIRS = 10_000
_STC_POSTS, _STC_RESPONSES = 3000, 10
_TATOEBA_SOURCES, _TATOEBA_REFERENCES = 1000, 4


@dataclass(frozen=True)
class Layout:
    folder: Path
    source: str
    target: str

    def write_pairs(self, name: str, pairs: Iterable[Pair]) -> None:
        with (
            whole_file(self.folder / f"{name}.{self.source}") as sources,
            whole_file(self.folder / f"{name}.{self.target}") as targets,
        ):
            for source, target in pairs:
                sources.write(source + "\n")
                targets.write(self._spelt(target) + "\n")

    def write_set(self, name: str, sources: list[str], references: Sequence[Sequence[str]]) -> None:
        paths = [f"{name}.{self.source}", f"{name}.{self.target}"]
        paths += [f"{name}.{self.target}.{number}" for number in range(1, len(references))]
        files = dict(zip(paths, [sources, *(list(map(self._spelt, each)) for each in references)], strict=True))
        require_equal_counts([(path, len(lines)) for path, lines in files.items()])
        for path, lines in files.items():
            write_lines(self.folder / path, lines)

    def copy_set(self, name: str, source: Path, *references: Path) -> None:
        self.write_set(name, read_lines(source), [each for path in references for each in read_sgml(path)])

    def write_groups(self, name: str, groups: Sequence[tuple[str, list[str]]], references: int) -> None:
        """A source with too few references repeats them, which leaves BLEU as it is."""
        columns = [[targets[number % len(targets)] for _, targets in groups] for number in range(references)]
        self.write_set(name, [source for source, _ in groups], columns)

    def _spelt(self, target: str) -> str:
        """Romanian corpora mix two spellings, which a model would learn as different words."""
        return with_commas_below(target) if self.target == "ro" else target


def nist(files: Files, out: Path) -> None:
    train = files.get("train.zh"), files.get("train.en")
    layout = Layout(out, "zh", "en")
    for name in _NIST_SETS:
        source = files.get(f"{name}.zh", f"{name}.src.sgm")
        marked_up = files.local(f"{name}.ref.sgm")
        plain = (
            []
            if marked_up
            else [files.get(f"{name}.en{number}", f"{name}.ref.sgm") for number in range(_NIST_REFERENCES)]
        )
        layout.copy_set(name, source, *filter(None, [marked_up, *plain]))
    layout.write_pairs("train", read_pairs(*train))


def iwslt17(files: Files, out: Path) -> None:
    def side(name: str, language: str) -> list[str]:
        names = (f"IWSLT17.TED.{name}.{pair}.{language}.xml" for pair in ("zh-en", "en-zh"))
        return read_lines(files.get(*names, source=archives.IWSLT17))

    for name, parts in (("valid", ("dev2010", "tst2010")), ("test", ("tst2011",))):
        chinese, english = ([line for part in parts for line in side(part, language)] for language in ("zh", "en"))
        Layout(out, "zh", "en").write_set(name, chinese, [english])
    write_lines(out / "mono.en", read_iwslt_text(files.get("train.tags.zh-en.en", source=archives.IWSLT17)))


def wmt14(files: Files, out: Path) -> None:
    layout, languages = Layout(out, "en", "de"), ("en", "de")
    parts = {
        "europarl-v7.de-en": archives.EUROPARL_7,
        "commoncrawl.de-en": archives.COMMON_CRAWL,
        "news-commentary-v9.de-en": archives.NEWS_COMMENTARY,
    }
    train = [[files.get(f"{name}.{each}", source=source) for each in languages] for name, source in parts.items()]
    layout.copy_set("valid", *(files.get(f"newstest2013.{each}", source=archives.WMT_DEV) for each in languages))
    wmt14_test(files, out)
    layout.write_pairs("train", chain.from_iterable(read_pairs(*pair) for pair in train))


def wmt16(files: Files, out: Path) -> None:
    layout, languages = Layout(out, "en", "ro"), ("en", "ro")
    europarl = [files.get(f"europarl-v8.ro-en.{each}", source=archives.EUROPARL_8) for each in languages]
    setimes = files.get("en-ro.tmx", source=archives.SETIMES)
    layout.copy_set("valid", *_news(files, "newsdev2016", "ro"))
    wmt16_test(files, out)
    layout.write_pairs("train", chain(read_pairs(*europarl), read_tmx(setimes, *languages)))


def wmt14_test(files: Files, out: Path) -> None:
    Layout(out, "en", "de").copy_set("test", *_news(files, "newstest2014", "de"))


def wmt16_test(files: Files, out: Path) -> None:
    Layout(out, "en", "ro").copy_set("test", *_news(files, "newstest2016", "ro"))


def _news(files: Files, release: str, other: str) -> Iterator[Path]:
    """English, then the other side. These sets hold the same pairs in both directions, so either's file serves."""
    for language, roles in (("en", ("ref", "src")), (other, ("src", "ref"))):
        names = [f"{release}-{other}en-{role}.{language}.sgm" for role in roles]
        yield files.get(*names, f"{release}-en{other}.{language}", source=archives.WMT_DEV)


def multi30k(files: Files, out: Path, real_pairs: int | None = None, languages: Pair = ("de", "en")) -> None:
    def sides(name: str) -> list[Path]:
        return [files.get(f"{name}.{each}", source=archives.MULTI30K[f"{name}.{each}"]) for each in languages]

    layout, pairs = Layout(out, *languages), list(read_pairs(*sides("train")))
    layout.copy_set("valid", *sides("val"))
    layout.copy_set("test", *sides("test_2016_flickr"))
    if real_pairs is not None:
        random.Random(1).shuffle(pairs)
        real_pairs = min(real_pairs, len(pairs) // 2)
        write_lines(out / "mono.en", (target for _, target in pairs[real_pairs:]))
    layout.write_pairs("train", pairs[:real_pairs])


def hansards(files: Files, out: Path) -> None:
    """English-French pairs as `source ||| target`, and the links that people drew between their words."""
    for name, source in (("text", archives.HANSARDS_TEXT), ("gold", archives.HANSARDS_LINKS)):
        write_lines(out / name, read_lines(files.get(source.name, source=source)))


def tatoeba(files: Files, out: Path) -> None:
    path = files.get("cmn.txt")
    rows = [line.split("\t") for line in read_lines(path) if line]
    require(all(len(row) >= 2 for row in rows), f"{path} must have English, a tab and Chinese on each line")
    _hold_out_sources(
        Layout(out, "zh", "en"), [(row[1], row[0]) for row in rows], _TATOEBA_SOURCES, 1, _TATOEBA_REFERENCES
    )


def stc(files: Files, out: Path) -> None:
    pairs = read_pairs(files.get("stc_weibo_train_post"), files.get("stc_weibo_train_response"))
    different = (pair for pair in pairs if pair[0] != pair[1])
    _hold_out_sources(Layout(out, "post", "response"), different, _STC_POSTS, _STC_RESPONSES, _STC_RESPONSES)


def _hold_out_sources(layout: Layout, pairs: Iterable[Pair], count: int, least: int, references: int) -> None:
    """Split by source, so that none is both trained and tested on. A small corpus holds out a fifth in all."""
    groups: dict[str, list[str]] = {}
    for source, target in dict.fromkeys(pairs):
        groups.setdefault(source, []).append(target)
    eligible = [source for source, targets in groups.items() if len(targets) >= least]
    count = min(count, len(eligible) // 10)
    require(count, f"the corpus has too few sources with {least} or more targets to hold any out")
    held = random.Random(1).sample(eligible, 2 * count)
    for name, sources in (("valid", held[:count]), ("test", held[count:])):
        layout.write_groups(name, [(source, groups.pop(source)) for source in sources], references)
    layout.write_pairs("train", ((source, target) for source, targets in groups.items() for target in targets))


def dailydialog(files: Files, out: Path) -> None:
    def turn_pairs(*names: str) -> list[Pair]:
        lines = stream_text(files.get(*names, source=archives.DAILYDIALOG))
        return [pair for line in lines for pair in pairwise(filter(None, map(normalize_turn, line.split("__eou__"))))]

    path = files.get("multireftest.json", source=archives.DAILYDIALOG_TEST)
    try:
        dialogues = [json.loads(line)["dialogue"] for line in stream_text(path) if line]
        test = [
            (normalize_turn(turn["text"]), [normalize_turn(each) for each in turn["responses"]])
            for dialogue in dialogues
            for turn in dialogue
            if turn.get("responses")
        ]
        held = {pair for dialogue in dialogues for pair in pairwise(normalize_turn(turn["text"]) for turn in dialogue)}
    except (ValueError, KeyError, TypeError) as error:
        raise HeaddivError(f"{path} is not DailyDialog's multi-reference test set") from error
    layout, valid = Layout(out, "post", "response"), turn_pairs("dialogues_validation.txt")
    held |= {*valid, *((post, response) for post, responses in test for response in responses)}
    layout.write_groups("test", test, 5)
    layout.write_pairs("valid", valid)
    layout.write_pairs(
        "train", (pair for pair in turn_pairs("dialogues_train.txt", "dialogues_text_En.txt") if pair not in held)
    )


def normalize_turn(text: str) -> str:
    """DailyDialog's files spell contractions in three ways ("I ’ m", "I'm", "i 'm"), and run sentences together."""
    text = re.sub(r"\s*['’]\s*(s|t|m|d|re|ve|ll)\b", r"'\1", text.lower())
    text = re.sub(r"\s+n't\b", "n't", text)
    return " ".join(re.sub(r"(?<!\d)([.,?!])|([.,?!])(?!\d)", r" \1\2 ", text).split())


CORPORA: dict[str, Callable[[Files, Path], None]] = {
    **{each.__name__: each for each in (nist, iwslt17, wmt14, wmt16, multi30k, hansards, tatoeba, stc, dailydialog)},
    "wmt14-test": wmt14_test,
    "wmt16-test": wmt16_test,
    "multi30k-10k": lambda files, out: multi30k(files, out, _REAL_PAIRS),
    "multi30k-fr": lambda files, out: multi30k(files, out, languages=("en", "fr")),
}
