"""Which settings a comparison runs."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..._errors import HeaddivError, require
from ..._options.decoding import Decoding
from ..._options.methods import METHODS, Method
from ..._translation.llm.sampling import sampling_of

logger = logging.getLogger("headdiv_fairseq")

_GRIDS = {name: kind.sweep or ("",) for name, kind in METHODS.items() if name not in ("heads", "beam")}
_K_IN_EIGHTHS = (3, 4, 5, 8)
_DIVERSITIES = (0.0, 0.25, 0.5, 0.75, 1.0, 1.5)
_VARIETIES = (0, 0.15, 0.3, 0.45, 0.6, 0.8, 1)
_LLM_TEMPERATURES = (0.4, 0.7, 1, 1.3)
_GUARD = 0.1
_SELECT = "select:"


@dataclass(frozen=True)
class Setting:
    family: str  # one curve of Figure 4
    label: str  # one point on it
    options: Decoding

    @property
    def is_random(self) -> bool:
        return self.options.is_random

    @property
    def search(self) -> Decoding:
        """Equal for settings that differ only in how they pick from one pool."""
        if self.options.variety is not None:
            return replace(self.options, variety=0)
        return replace(self.options, diversity=0)


def plan(specs: list[str] | None, base: Decoding, heads: int | None, varieties: Sequence[float] = ()) -> list[Setting]:
    """The beam baseline comes first, whether or not it is asked for."""
    settings = [Setting("beam", "beam", replace(base, method="beam"))]
    if specs is None:
        settings += _default_sweep(base, heads)
    for spec in [*(specs or ()), *(f"variety={value}" for value in varieties)]:
        settings += _expand(spec.strip().lower(), base, heads)
    return list({each.label: _without_idle_metric(each) for each in settings}.values())


def llm_plan(specs: list[str] | None, base: Decoding, varieties: Sequence[float] = ()) -> list[Setting]:
    """It has no beam, so its baseline is the lowest temperature."""
    settings = [Setting("greedy", "greedy", replace(base, method="temperature=0.01"))]
    for spec in [*(specs or ("variety", "temperature")), *(f"variety={value}" for value in varieties)]:
        if (spec := spec.strip().lower()) == "temperature":
            settings += [each for value in _LLM_TEMPERATURES for each in _expand(f"{spec}={value}", base, None)]
        else:
            settings += _expand(spec, base, None)
    for each in settings:
        sampling_of(each.options)
    return list({each.label: _without_idle_metric(each) for each in settings}.values())


def _without_idle_metric(setting: Setting) -> Setting:
    return (
        setting
        if setting.options.is_pooled
        else replace(setting, options=replace(setting.options, metric=Decoding.metric))
    )


def _default_sweep(base: Decoding, heads: int | None) -> list[Setting]:
    specs = ["variety", *(["heads", "guard"] if heads else []), *_GRIDS]
    specs += [f"{_SELECT}beam", f"{_SELECT}epsilon", f"{_SELECT}beam+epsilon"]
    specs += [f"{_SELECT}heads", f"{_SELECT}guard", f"{_SELECT}guard+beam+epsilon"] if heads else []
    settings = []
    for spec in specs:
        try:
            settings += _expand(spec, base, heads)
        except HeaddivError as error:
            logger.warning(f"leaving {spec} out: {error}")
    return settings


def _expand(spec: str, base: Decoding, heads: int | None) -> list[Setting]:
    require(heads or not ("heads" in spec or "guard" in spec), f"--methods {spec} needs multi-head attention")
    if spec.partition("=")[0] == "variety":
        points = [replace(base, variety=value).filled() for value in _varieties(spec)]
        return [Setting("variety", f"variety={(each.variety or 0):.10g}", each) for each in points]
    if spec.startswith(_SELECT):
        pool = _options(spec.removeprefix(_SELECT), replace(base, pick="diverse"), heads)
        return [
            Setting(spec, f"{spec} diversity={weight:g}", replace(pool, diversity=weight)) for weight in _DIVERSITIES
        ]
    family, has_value, _ = spec.partition("=")
    if has_value or family not in (*_GRIDS, "heads", "guard"):
        labels = [spec]
    elif family in _GRIDS:
        labels = [f"{family}={value}".rstrip("=") for value in _GRIDS[family]]
    else:
        labels = [f"{family}={max(1, round((heads or 0) * eighths / 8))}" for eighths in _K_IN_EIGHTHS]
    return [Setting(family, label, _options(label, base, heads)) for label in labels]


def _varieties(spec: str) -> Sequence[float]:
    _, has_value, value = spec.partition("=")
    try:
        return [float(value)] if has_value else _VARIETIES
    except ValueError:
        raise HeaddivError(f"--methods variety= needs a number, not {value!r}") from None


def _options(spec: str, base: Decoding, heads: int | None) -> Decoding:
    """`guard=K` is `heads=K` with a guard, and by default samples at every step."""
    parts = [f"guard={heads}" if part == "guard" else part for part in spec.split("+")]
    method = "+".join(part.replace("guard", "heads") for part in parts)
    for name in (part.partition("=")[0].strip() for part in method.split("+")):
        require(name in METHODS, f"--methods takes variety, guard, select:POOL, {', '.join(METHODS)}, not {name!r}")
    for each in map(Method.parse, method.split("+")):
        require(
            each.name != "heads" or (each.value or 0) <= (heads or 0), f"--methods {spec}: the model has {heads} heads"
        )
    return replace(base, method=method, guard=_GUARD if "guard" in spec else 0.0)
