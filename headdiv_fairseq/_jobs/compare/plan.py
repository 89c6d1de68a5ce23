"""Which settings a comparison runs."""

from dataclasses import dataclass, replace

from ..._errors import require
from ..._options.decoding import Decoding
from ..._options.methods import METHODS, Method

_GRIDS = {name: kind.sweep or ("",) for name, kind in METHODS.items() if name not in ("heads", "beam")}
_K_IN_EIGHTHS = (3, 4, 5, 8)
_DIVERSITIES = (0.0, 0.25, 0.5, 0.75, 1.0, 1.5)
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


def plan(specs: list[str] | None, base: Decoding, heads: int | None) -> list[Setting]:
    """The beam baseline comes first, whether or not it is asked for."""
    if specs is None:
        specs = ["heads", "guard"] if heads else []
        specs += [*_GRIDS, f"{_SELECT}beam", f"{_SELECT}epsilon", f"{_SELECT}beam+epsilon"]
        specs += [f"{_SELECT}heads", f"{_SELECT}guard", f"{_SELECT}guard+beam+epsilon"] if heads else []
    settings = [Setting("beam", "beam", replace(base, method="beam"))]
    for spec in specs:
        settings += _expand(spec.strip(), base, heads)
    return list({setting.label: setting for setting in settings}.values())


def _expand(spec: str, base: Decoding, heads: int | None) -> list[Setting]:
    require(heads or not ("heads" in spec or "guard" in spec), f"--methods {spec} needs multi-head attention")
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


def _options(spec: str, base: Decoding, heads: int | None) -> Decoding:
    """`guard=K` is `heads=K` with a guard, and by default samples at every step."""
    parts = [f"guard={heads}" if part == "guard" else part for part in spec.split("+")]
    method = "+".join(part.replace("guard", "heads") for part in parts)
    for each in map(Method.parse, method.split("+")):
        require(
            each.name != "heads" or (each.value or 0) <= (heads or 0), f"--methods {spec}: the model has {heads} heads"
        )
    return replace(base, method=method, guard=_GUARD if "guard" in spec else 0.0)
