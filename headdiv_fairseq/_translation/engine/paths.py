"""Put a model on the path that can run it, under one set of options."""

from ..._decoding.decoder import Decoder
from ..._decoding.engine import choose_path
from ..._decoding.kernels.linear import DTYPES
from ..._decoding.requests import SearchPath
from ..._decoding.rules import Rules, TokenRule
from ..._loading.checkpoints.weights import Checkpoints
from ..._loading.model import Model
from ..._options.decoding import Decoding
from ..._options.running import Resources


def path_for(model: Model, resources: Resources | None = None) -> SearchPath:
    """By default, with the resources that the model was loaded with. Its device and precision are those always."""
    weights = model.weights
    on = resources or weights.resources
    if on not in weights.paths:
        weights.paths[on] = choose_path(weights.uncovered, on, lambda: weights.networks, lambda: _general(model, on))
    return weights.paths[on]


def decoder_for(
    model: Model, options: Decoding, resources: Resources | None = None, added: tuple[TokenRule, ...] = ()
) -> Decoder:
    rules = Rules(model.special_tokens, options, added)
    return Decoder(path_for(model, resources), options, rules, model.heads, model.weights.headless)


def _general(model: Model, resources: Resources) -> SearchPath:
    from ..._loading.fairseq_models.build import as_dictionary
    from ..._plugin.general import GeneralPath

    weights = model.weights
    assert isinstance(weights, Checkpoints)
    members = [member.to(weights.device, DTYPES[weights.precision]) for member in weights.members]
    return GeneralPath(members, as_dictionary(model.target.vocabulary), resources)
