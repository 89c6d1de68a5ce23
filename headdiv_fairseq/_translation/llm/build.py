"""The list of stages, with an LLM as the source of candidates."""

from collections.abc import Iterable
from dataclasses import dataclass

from ..._errors import FlagError
from ..._loading.llm.model import LlmModel
from ..._options.decoding import Decoding
from ..._options.running import TextOptions
from ..job import Job
from ..judges import load_judges
from ..lexicon import Lexicon
from ..masking import Masking
from ..passages import Passage
from ..pipeline import Pipeline
from ..recalling import Examples, Recalling
from ..segment import Segment, Stage
from ..splitting import Splitter
from .sampling import Sampling

LONGEST = 4000  # characters in one request
_LONGEST_SENTENCE = 1000
_ROUNDS_IN_A_WINDOW = 32  # of requests side by side. At a window's end, some lanes stand idle.


def llm_job(model: LlmModel, options: Decoding, text: TextOptions, lexicon: Lexicon, puts_doubted_last: bool) -> Job:
    for each in (each for each in text.changed() if each.name in ("pre_encoded", "keep_tokenized", "replace_unk")):
        raise FlagError(f"{text.flag(each.name)} does not apply to an LLM, which reads and writes plain text")
    sampling, limit = Sampling(model, options, lexicon), _Limit(text.long_lines)
    splitter = Splitter(text, model.known_languages, lambda sentence: len(sentence) <= _LONGEST_SENTENCE)
    stages = [Recalling(lexicon, options.outputs > 1), Masking(), limit, lexicon, Examples(), sampling]
    judges = load_judges(options.judge, model.weights.resources, model.known_languages)
    window = _ROUNDS_IN_A_WINDOW * model.weights.chat.concurrency
    pipeline = Pipeline(stages, options, splitter, judges, window, puts_doubted_last)

    def preflight(passages: Iterable[Passage]) -> None:
        long = (each for each in passages if len(each.text) > LONGEST)
        for _, record in Pipeline([Masking(), limit], options, splitter).translate(long):
            record.checked()

    return Job(model, options, lexicon, pipeline, preflight, sampling.log_closing_line)


@dataclass(frozen=True)
class _Limit(Stage):
    long_lines: str

    def prepare(self, segments: list[Segment]) -> None:
        for each in (each for each in segments if len(each.text) > LONGEST or each.status):
            each.status, each.text = (
                {"truncate": "truncated", "skip": "skipped"}.get(self.long_lines),
                each.text[:LONGEST],
            )
            if not each.status:
                each.fail(f"it is longer than the {LONGEST:,} characters that an LLM gets at a time")
