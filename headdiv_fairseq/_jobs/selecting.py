"""Choose among candidates that any system made. torch is imported only for a model."""

import os
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from .._errors import require
from .._io.characters import clean
from .._io.entries import Entry
from .._io.lines import Line
from .._options.declare import refuse_unknown
from .._options.decoding import MAX_POOL, Selecting
from .._options.running import ModelSettings, Resources
from .._selection.candidates import Candidate
from .._selection.choice import choose, in_places, pool_for
from .._selection.recipes import recipe_for
from .._selection.translation import Translation
from .._words.subwords import merge_pieces
from .keywords import checked_text, checked_texts, takes
from .records import Record, Source

if TYPE_CHECKING:
    from .rescoring import Rescorer
    from .translator import Translator

_MOST_CHARACTERS = 1_000_000  # of one pool


@takes(Selecting, ModelSettings, Resources)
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
    refuse_unknown(options, Selecting, ModelSettings, Resources)
    wanted, rescorer = Selecting.among(options), None
    wanted.warn_of_idle_options()
    entry = Entry(0, checked_texts(candidates, "candidates"), source and clean(checked_text(source, "source")))
    loading = {name: value for name, value in options.items() if name not in Selecting.defaults()}
    if model is None:
        require(not loading, f"{', '.join(loading)}: only for use with a model")
    else:
        from .rescoring import Rescorer
        from .translator import Translator

        translator = model if isinstance(model, Translator) else Translator(model, **loading)
        rescorer = Rescorer(translator._in_direction(loading))
        require(translator is not model or not loading, f"{', '.join(loading)}: give that to the Translator itself")
    return select_all([entry], wanted, rescorer)[0].checked()


def select_all(entries: Sequence[Entry], options: Selecting, rescorer: "Rescorer | None") -> list[Record]:
    sources = [_source(each, needs_text=rescorer is not None) for each in entries]
    pools = [
        [] if source.error else [Candidate(text) for text in each.texts if text]
        for source, each in zip(sources, entries, strict=True)
    ]
    if rescorer is not None:
        sources, pools = rescorer.scored(sources, pools)
    return [
        Record(source, _chosen(source, pool, options) if pool else [])
        for source, pool in zip(sources, pools, strict=True)
    ]


def _source(entry: Entry, needs_text: bool) -> Source:
    source = Source(Line(entry.index + 1, entry.source or ""), [])
    if len(entry.texts) > MAX_POOL or sum(map(len, entry.texts)) > _MOST_CHARACTERS:
        return source.failed(f"a pool may have {MAX_POOL:,} candidates and {_MOST_CHARACTERS:,} characters at most")
    if needs_text and any(entry.texts) and not entry.source:
        return source.failed("a model needs the source to score the candidates, and there is none: see --source")
    return source


def _chosen(source: Source, candidates: list[Candidate], options: Selecting) -> list[Translation]:
    merits = dict(choose(pool_for(merge_pieces(source.line.text.split()), candidates, options), recipe_for(options)))
    picks = list(merits)
    if picks[0].scores and options.variety is not None:  # as `translate` has them
        picks.sort(key=lambda each: -each.likelihood)
    return [
        Translation(each.text, each.likelihood if each.scores else merits[each]) for each in in_places(picks, options)
    ]
