"""The diverse decoders that headdiv can run, and how a user names one: `top-p=0.8`, `heads=8+beam`."""

import math
import shlex
from dataclasses import dataclass, fields, replace

from .._errors import HeaddivError, require
from .heads import MAX_POOL, POOL_PICKS, HeadOptions, headdiv_flag


@dataclass(frozen=True)
class Knob:
    meaning: str
    default: float | None
    low: float
    high: float
    whole: bool = False


KNOBS: dict[str, Knob | None] = {
    "heads": Knob("K", None, 0, math.inf, whole=True),
    "beam": None,
    "sampling": None,
    "temperature": Knob("the temperature", 0.7, 0.01, 100),
    "top-k": Knob("k", 10, 1, math.inf, whole=True),
    "top-p": Knob("p", 0.8, 0.001, 1),
    "epsilon": Knob("epsilon", 0.02, 0.0001, 1),
    "sibling": Knob("the penalty", 0.5, 0.0001, 1000),
    "diverse-beam": Knob("the strength", 0.5, 0, 1000),
    "noise": Knob("the probability", 0.5, 0, 1),
}


@dataclass(frozen=True)
class Method:
    name: str
    value: float | None

    @classmethod
    def parse(cls, text: str) -> "Method":
        name, has_value, value = text.strip().partition("=")
        require(name in KNOBS, f"--method must be one of {', '.join(KNOBS)}, not {name!r}")
        knob = KNOBS[name]
        if knob is None or not has_value:
            require(not has_value, f"--method {name} takes no value")
            return cls(name, knob.default if knob else None)
        try:
            number = float(value)
        except ValueError:
            raise HeaddivError(f"--method {name}= needs a number, not {value!r}") from None
        allowed = f"from {knob.low} to {knob.high}" if knob.high < math.inf else f"a whole number from {knob.low}"
        require(
            knob.low <= number <= knob.high and (number.is_integer() or not knob.whole),
            f"--method {name}: {knob.meaning} must be {allowed}, not {value}",
        )
        return cls(name, number)


@dataclass(frozen=True)
class Decoding(HeadOptions):
    """Everything that decides which translations come out."""

    method: str = "heads"
    beam: int = 5
    pool: int | None = None
    lenpen: float = 1.0
    unkpen: float = 0.0
    min_len: int = 1
    max_len_a: float = 0.0
    max_len_b: int = 200
    no_repeat_ngram_size: int = 0

    def __post_init__(self) -> None:
        self.check(self.beam, headdiv_flag)
        names = [method.name for method in self.methods()]
        pooled = self.pick in POOL_PICKS
        require(len(names) == 1 or pooled, "a mix of methods needs --pick diverse or --pick mbr")
        require(self.pool is None or pooled, "--pool needs --pick diverse or --pick mbr")
        require(1 <= self.pool_size <= MAX_POOL or not pooled, f"--pool must be from 1 to {MAX_POOL}, not {self.pool}")
        require("noise" not in names or self.pick == "top", "--method noise has no pool to --pick from")
        if "heads" not in names:
            given = {"-k": self.k, "--head": self.head is not None, "--guard": self.guard}
            for flag, is_given in given.items():
                require(not is_given, f"{flag} applies to head sampling, not to {'+'.join(names)}")
            require(self.pick != "nth" or names == ["beam"], f"--pick nth does not apply to {self.method}")
        for option in ("min_len", "max_len_a", "max_len_b", "no_repeat_ngram_size"):
            require(0 <= getattr(self, option) < 1e9, f"{headdiv_flag(option)} must be 0 or more, and below 1e9")
        require(abs(self.lenpen) <= 10 and not math.isnan(self.unkpen), "--lenpen must be from -10 to 10")

    @property
    def outputs(self) -> int:
        return 1 if self.pick == "mbr" else self.m

    @property
    def pool_size(self) -> int:
        """Candidates that each method gives for a sentence."""
        if self.pick not in POOL_PICKS:
            return self.m
        return self.m * self.beam if self.pool is None else self.pool

    def window(self, max_tokens: int) -> int:
        """Lines that are sorted by length together: a dozen batches or so, whatever M is."""
        candidates = max(self.pool_size * len(self.methods()), 5)
        return max(1, max_tokens * 5 // (6 * candidates))

    def methods(self) -> list[Method]:
        """Head sampling with K = 0 is beam search, and is named so. A K of None is half the heads."""
        methods = [Method.parse(part) for part in self.method.split("+")]
        for index, method in enumerate(methods):
            if method.name == "heads":
                require(self.k is None or method.value in (None, self.k), "-k and --method heads= give different K")
                k = self.k if method.value is None else method.value
                methods[index] = Method("beam", None) if k == 0 else replace(method, value=k)
        return methods

    def flags(self) -> str:
        """The `headdiv translate` flags that give these options."""
        changed = [each.name for each in fields(self) if getattr(self, each.name) != each.default]
        changed.sort(key=lambda name: name != "method")
        return shlex.join(part for name in changed for part in (headdiv_flag(name), str(getattr(self, name))))
