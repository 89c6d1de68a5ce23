"""Choose among candidates that any system made. torch is imported only for a model."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from .._errors import require
from .._formats.entries import Entry
from .._formats.lines import Line
from .._language.characters import clean
from .._language.pieces import merge_pieces
from .._options.declare import refuse_unknown
from .._options.decoding import MAX_POOL, Selecting
from .._options.keywords import checked_text, checked_texts, takes
from .._options.running import ModelSettings, Resources
from .._options.wording import Wording
from .._selection.candidates import Candidate
from .._selection.choice import choose, consult, in_places, pool_for
from .._selection.confidence import assess
from .._selection.pool import Pool, Sentence
from .._selection.recipes import recipe_for
from .._selection.translation import Doubt, Translation
from .judges import load_judges
from .lexicon import Lexicon
from .records import Record, Source

if TYPE_CHECKING:
    from .._api.translator import Translator
    from .._loading.model import Model

_AT_ONCE = 64  # sentences, for a model
_MOST_CHARACTERS = 1_000_000  # of one pool


@takes(Selecting, Wording, ModelSettings, Resources)
def select(
    candidates: Iterable[str | Translation],
    source: str | None = None,
    *,
    model: "Translator | str | os.PathLike[str] | None" = None,
    **options: Any,
) -> list[Translation]:
    """M good and different ones among one sentence's candidates. The keywords are the flags of `headdiv select`.

    `model` adds its scores; pass a Translator to load it only once. `metric` may be a function
    `(hypotheses, references) -> matrix`, in which a higher value means more alike.
    """
    refuse_unknown(options, Selecting, Wording, ModelSettings, Resources)
    wanted, loading = (
        Selecting.among(options),
        {name: each for name, each in options.items() if name not in Selecting.defaults() | Wording.defaults()},
    )
    wanted.warn_of_idle_options()
    entry = Entry(0, checked_texts(candidates, "candidates"), source and clean(checked_text(source, "source")))
    settings, resources, scoring = ModelSettings.among(loading), Resources.among(loading), None
    if model is None:
        require(
            not (idle := idle_without_model(settings, resources, wanted)),
            f"{', '.join(idle)}: only for use with a model",
        )
    else:
        from .._api.translator import Translator

        translator = model if isinstance(model, Translator) else Translator(model, **loading)
        scoring, resources = translator._in_direction(loading), translator._weights.resources
        require(translator is not model or not loading, f"{', '.join(loading)}: give that to the Translator itself")
    return Selector(wanted, Wording.among(options), settings, resources, scoring).select([entry])[0].checked()


def idle_without_model(settings: ModelSettings, resources: Resources, options: Selecting) -> list[str]:
    """The languages say how numbers are written, and a judge computes too."""
    used = ("source_lang", "target_lang", *(("device", "precision", "threads") if options.judge else ()))
    return [each.name for each in (*settings.changed(), *resources.changed()) if each.name not in used]


class Selector:
    def __init__(
        self,
        options: Selecting,
        wording: Wording,
        settings: ModelSettings,
        resources: Resources,
        model: "Model | None",
        encoding: str | None = None,
    ) -> None:
        self.options, self._rescorer = options, None
        self._languages = model.known_languages if model else (settings.source_lang, settings.target_lang)
        self._lexicon = Lexicon.load(wording, self._languages, encoding)
        self._judges = load_judges(options.judge, resources, self._languages)
        self.window = _AT_ONCE if model or options.judge else 1
        if model is not None:
            from .engine.rescoring import Rescorer

            self._rescorer = Rescorer(model)

    def select(self, entries: Sequence[Entry]) -> list[Record]:
        sources = [_source(each, needs_text=bool(self._rescorer or self._lexicon.glossary)) for each in entries]
        given = [
            [] if source.error else [Candidate(text) for text in each.texts if text]
            for source, each in zip(sources, entries, strict=True)
        ]
        if self._rescorer is not None:
            sources, given = self._rescorer.scored(sources, given)
        pools = [self._pool(source, own) if own else None for source, own in zip(sources, given, strict=True)]
        consult(self._judges, list(filter(None, pools)), self.options)
        records = [
            Record(source, self._chosen(pool) if pool else []) for source, pool in zip(sources, pools, strict=True)
        ]
        for each in records:
            each.warn_of_faults()
        return list(map(_with_blanks, records, entries)) if self.options.all else records

    def _pool(self, source: Source, candidates: list[Candidate]) -> Pool[Candidate]:
        sentence = Sentence(merge_pieces(source.line.text.split()), self._languages)
        return pool_for(self._lexicon.demanding(sentence), candidates, self.options)

    def _chosen(self, pool: Pool[Candidate]) -> list[Translation]:
        options = self.options
        if options.all:
            picks, merits = pool.given, {each: float(pool.agreement[pool.index[each.text]]) for each in pool.given}
        else:
            merits = dict(choose(pool, recipe_for(options)))
            by_score = pool.typical.scores and options.variety is not None  # as `translate` has them
            picks = in_places(sorted(merits, key=lambda each: -each.likelihood) if by_score else list(merits), options)
        return [
            Translation(each.text, each.likelihood if each.scores else merits[each], (), *trust)
            for each, trust in zip(picks, assess(pool, picks), strict=True)
        ]


def _source(entry: Entry, needs_text: bool) -> Source:
    source = Source(Line(entry.index + 1, entry.source or ""), [])
    if len(entry.texts) > MAX_POOL or sum(map(len, entry.texts)) > _MOST_CHARACTERS:
        return source.failed(f"a pool may have {MAX_POOL:,} candidates and {_MOST_CHARACTERS:,} characters at most")
    if needs_text and any(entry.texts) and not entry.source:
        return source.failed("--model and --glossary need its source, and there is none: see --source")
    return source


def _with_blanks(record: Record, entry: Entry) -> Record:
    if record.source.error:
        return record
    blank, others = Translation("", 0.0), iter(record.translations)
    if entry.source:
        blank = replace(blank, confidence=0.0, doubts=(Doubt("missing"),))
    return Record(record.source, [next(others) if text else blank for text in entry.texts])
