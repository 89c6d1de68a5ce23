"""The list of stages, with our engine as the source of candidates."""

from collections.abc import Iterable, Sequence
from functools import partial

from ..capitals import Capitals
from ..job import Job
from ..judges import load_judges
from ..masking import Masking
from ..passages import Passage
from ..pipeline import Pipeline
from ..recalling import Examples, Recalling
from ..segment import Stage
from ..splitting import Splitter
from .attention import align
from .search import Rewording, Search
from .searcher import Searcher
from .term_steering import TermSteering

_PIECES_A_BYTE = 2  # more than real text has, so shorter lines need no tokenising


def engine_job(searcher: Searcher, puts_doubted_last: bool) -> Job:
    parts = pipeline_for(searcher, puts_doubted_last), partial(preflight, searcher), searcher.decoder.closing_line()
    return Job(searcher.model, searcher.options, searcher.lexicon, *parts)


def pipeline_for(searcher: Searcher, puts_doubted_last: bool = True) -> Pipeline:
    model, options, stages = searcher.model, searcher.options, preparing_stages(searcher)
    return Pipeline(
        [Recalling(searcher.lexicon, options.outputs > 1), *stages, Examples(), Search(searcher), Rewording(searcher)],
        options,
        splitter_for(searcher),
        load_judges(options.judge, searcher.resources, model.known_languages),
        options.window(searcher.decoder.path.max_tokens),
        puts_doubted_last,
    )


def preparing_stages(searcher: Searcher) -> list[Stage]:
    """All before the search, for which `suggest` and `steer` have their own."""

    def drafter(texts: Sequence[str]) -> list[str]:
        return [searcher.text_of(own[0]) for own in searcher.drafts(texts)]

    model = searcher.model
    return [
        Capitals((model.source.rarity, model.target.rarity), searcher.lexicon),
        Masking(drafter, partial(align, model)),
        searcher.encoding,
        searcher.lexicon,
        TermSteering(searcher),
    ]


def splitter_for(searcher: Searcher) -> Splitter:
    return Splitter(searcher.text, searcher.model.known_languages, searcher.encoding.fits)


def preflight(searcher: Searcher, passages: Iterable[Passage]) -> None:
    """Refuses a line that is too long for the model, without decoding any."""
    limit = searcher.model.max_source_pieces
    pipeline = Pipeline([Masking(), searcher.encoding], searcher.options, splitter_for(searcher))
    long = (each for each in passages if _PIECES_A_BYTE * len(each.text.encode()) > limit)
    for _, record in pipeline.translate(long):
        record.checked()
