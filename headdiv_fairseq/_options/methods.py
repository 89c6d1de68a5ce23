"""The decoding methods, and how a user names one: `top-p=0.8`."""

import math
from dataclasses import dataclass

from .._errors import HeaddivError, require


@dataclass(frozen=True)
class Knob:
    meaning: str
    default: float | None
    low: float
    high: float
    whole: bool = False


@dataclass(frozen=True)
class Kind:
    strategy: str  # its class, in _decoding/strategies
    knob: Knob | None = None
    sweep: tuple[float, ...] = ()  # the values that `compare` tries
    is_random: bool = True
    uses_beam: bool = False
    version: int = 1  # raised when a seed's outputs change, for the folders that are resumed across releases


METHODS = {
    "heads": Kind("beams.HeadSampling", Knob("K", None, 0, math.inf, whole=True), uses_beam=True),
    "beam": Kind("beams.Beam", is_random=False, uses_beam=True),
    "sampling": Kind("samplers.Sampling", version=2),
    "temperature": Kind(
        "samplers.Temperature", Knob("the temperature", 0.7, 0.01, 100), (0.4, 0.55, 0.7, 0.85), version=2
    ),
    "top-k": Kind("samplers.TopK", Knob("k", 10, 1, math.inf, whole=True), (2, 3, 10), version=2),
    "top-p": Kind("samplers.TopP", Knob("p", 0.8, 0.001, 1), (0.4, 0.5, 0.6, 0.7, 0.8, 0.9), version=2),
    "epsilon": Kind("samplers.Epsilon", Knob("epsilon", 0.02, 0.0001, 1), (0.02, 0.05, 0.1, 0.2)),
    "sibling": Kind("beams.Sibling", Knob("the penalty", 0.5, 0.0001, 1000), (0.25, 0.5, 1, 3), False, True),
    "diverse-beam": Kind(
        "groups.Narrow", Knob("the strength", 0.5, 0, 1000), (0.05, 0.1, 0.2, 0.5, 1), False, version=2
    ),
    "wide-diverse-beam": Kind("groups.Wide", Knob("the strength", 0.05, 0, 1000), (0.01, 0.03, 0.1), False, True),
    "noise": Kind("beams.Beam", Knob("the probability", 0.5, 0, 1), (0.1, 0.3, 0.6, 1), uses_beam=True),
}


@dataclass(frozen=True)
class Method:
    name: str
    value: float | None

    @property
    def kind(self) -> Kind:
        return METHODS[self.name]

    @classmethod
    def parse(cls, text: str) -> "Method":
        name, has_value, value = text.strip().partition("=")
        require(name in METHODS, f"--method must be one of {', '.join(METHODS)}, not {name!r}")
        knob = METHODS[name].knob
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
