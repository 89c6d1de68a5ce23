"""A model of any kind with its pipeline, as a command, the server or the Python API runs it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from .._errors import require
from .._loading.llm.model import LlmModel
from .._options.decoding import Decoding
from .._options.running import Resources, TextOptions
from .._runs.unfinished import Settings, Work
from .lexicon import Lexicon
from .passages import Passage
from .pipeline import Pipeline
from .versions import run_settings

if TYPE_CHECKING:
    from .._loading.model import Model


@dataclass(frozen=True)
class Job:
    model: "Model | LlmModel"
    options: Decoding
    lexicon: Lexicon
    pipeline: Pipeline
    preflight: Callable[[Iterable[Passage]], None]  # refuses a line that is too long, without translating any
    log_search: Callable[[], None]  # what the search or the requests came to

    @property
    def text(self) -> TextOptions:
        return self.pipeline.splitter.options

    @property
    def languages(self) -> tuple[str | None, str | None]:
        return self.model.known_languages

    @property
    def is_llm(self) -> bool:
        return isinstance(self.model, LlmModel)

    def keep_answers_in(self, work: Work) -> None:
        if isinstance(self.model, LlmModel):
            self.model.weights.journal = work.journal

    def log_closing_line(self) -> None:
        self.log_search()
        self.lexicon.log_closing_line()

    def settings(self, others: dict[str, Any]) -> Settings:
        """With these others, all that a resumed run must share."""
        return run_settings({"": self}, [self.options, self.text], others)


def job_for(
    model: "Model | LlmModel",
    options: Decoding,
    text: TextOptions,
    lexicon: Lexicon = Lexicon(),  # noqa: B008
    resources: Resources | None = None,
    added: tuple[Any, ...] = (),
    puts_doubted_last: bool = True,
) -> Job:
    """added: a user's rules on the next token."""
    if isinstance(model, LlmModel):
        from .llm.build import llm_job

        require(not added, "logits_processor needs an encoder-decoder model, and this is an LLM")
        return llm_job(model, options, text, lexicon, puts_doubted_last)
    from .engine.build import engine_job
    from .engine.searcher import Searcher

    return engine_job(Searcher(model, options, text, lexicon, resources, added), puts_doubted_last)
