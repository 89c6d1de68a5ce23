"""The options of the jobs that reword a text: suggest and paraphrase."""

from argparse import BooleanOptionalAction
from dataclasses import dataclass
from typing import cast

from .._errors import require
from .declare import option
from .decoding import METRICS, Decoding, SearchOptions
from .running import TextOptions

ENTAILMENT_MODEL = "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"

_MOST_SUGGESTED = 1000  # M x beam
_ON_OR_OFF = {"action": BooleanOptionalAction}


@dataclass(frozen=True)
class Suggesting(SearchOptions):
    title = "suggestions"

    beam: int = option(1, "beam width for finishing each suggestion", low=1, high=100)
    m: int = option(5, "most suggestions", low=1, high=100)

    def check(self) -> None:
        size = self.m * self.beam
        require(size <= _MOST_SUGGESTED, f"-m times --beam must be at most {_MOST_SUGGESTED}, not {size}")


@dataclass(frozen=True)
class Paraphrasing(SearchOptions):
    title = "paraphrases"

    via: str | None = option(None, "the language to go through (default: the model's only target)", metavar="LANG")
    m: int = option(5, "most paraphrases of each row", low=1, high=100)
    variety: float = option(0.5, "from 0, the safest wordings, to 1, the most different", low=0, high=1, metavar="V")
    metric: str = option("ngram", "what compares the translations on the way out", choices=METRICS, or_callable=True)
    seed: int = option(1, "for every draw")
    min_similarity: float | None = option(
        None, "drop a paraphrase whose embedding has a lower cosine with the original's", low=-1, high=1, metavar="COS"
    )
    similarity_model: str | None = option(
        None, "a sentence-transformers name or folder for that (default: a multilingual MiniLM)", metavar="MODEL"
    )
    check_meaning: str | None = option(
        ENTAILMENT_MODEL,
        "keep a paraphrase only if it and the original entail each other, by this model",
        metavar="MODEL",
        command_line={"nargs": "?", "const": ENTAILMENT_MODEL},
    )
    min_meaning: float = option(
        0.99, "the least probability of that entailment, in each direction", low=0, high=1, metavar="P"
    )
    back_prompt: str | None = option(None, "as --prompt, for the way back", metavar="TEXT")
    split_sentences: bool = option(True, "take a row's sentences one at a time", command_line=_ON_OR_OFF)
    protect: bool = option(True, "keep placeholders, tags, addresses and emoji", command_line=_ON_OR_OFF)
    protect_pattern: tuple[str, ...] = option((), "keep what this matches too; repeat it for more", metavar="REGEX")

    def __post_init__(self) -> None:
        if isinstance(asked := cast(object, self.check_meaning), bool):  # Python's form of the bare flag
            object.__setattr__(self, "check_meaning", ENTAILMENT_MODEL if asked else None)
        super().__post_init__()

    def check(self) -> None:
        require(self.check_meaning != "", "--check-meaning needs a model's name or folder, or nothing after it")
        require(
            self.check_meaning or self.min_meaning == Paraphrasing.min_meaning,
            "--min-meaning cannot be combined with --no-check-meaning",
        )
        require(
            self.min_similarity is not None or not self.similarity_model, "--similarity-model needs --min-similarity"
        )
        self.text(), self.way_out(), self.way_back()

    @property
    def score_names(self) -> list[str]:
        """The fields of a `Paraphrase` that these options fill, after its text."""
        checks = {"similarity": self.min_similarity, "meaning": self.check_meaning}
        return ["pivot", "pivot_score", "back_score", *(name for name, check in checks.items() if check is not None)]

    def text(self) -> TextOptions:
        kept = {name: getattr(self, name) for name in ("split_sentences", "protect", "protect_pattern")}
        return TextOptions(**kept, long_lines="skip")  # one row must not cost a whole table its paraphrases

    def way_out(self) -> Decoding:
        return Decoding(**self.search(), m=self.m, seed=self.seed, variety=self.variety, metric=self.metric)

    def way_back(self) -> Decoding:
        """The whole beam, so that another wording is at hand where the best one is dropped."""
        return Decoding(**self.search(), m=self.beam, k=0)
