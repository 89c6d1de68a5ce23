"""Put a model on the path that can run it, under one set of options."""

import logging

from .._decoding.decoder import Decoder
from .._decoding.engine import Engine
from .._decoding.kernels.linear import DTYPES
from .._decoding.requests import SearchPath
from .._decoding.rules import Rules
from .._decoding.variety.drafts import Spelling
from .._errors import require
from .._loading.checkpoints.weights import Checkpoints
from .._loading.model import Model
from .._options.decoding import Decoding
from .._options.running import Resources

logger = logging.getLogger("headdiv_fairseq")


def path_for(model: Model, resources: Resources | None = None) -> SearchPath:
    """By default, with the resources that the model was loaded with. Its device and precision are those always."""
    weights = model.weights
    resources = resources or weights.resources
    if resources not in weights.paths:
        is_tuned = weights.uncovered is None and not resources.general
        weights.paths[resources] = Engine(weights.networks, resources) if is_tuned else _general(model, resources)
    return weights.paths[resources]


def decoder_for(model: Model, options: Decoding, resources: Resources | None = None) -> Decoder:
    source, target = model.source, model.target
    spelling = Spelling(
        model.text_of,
        lambda tokens: target.codec.word_numbers([target.vocabulary.symbols[token] for token in tokens]),
        lambda ids: source.codec.merge(source.pieces(ids[len(source.before) :])),
    )
    rules = Rules(model.marks, options)
    return Decoder(path_for(model, resources), options, rules, spelling, model.heads, model.weights.headless)


def _general(model: Model, resources: Resources) -> SearchPath:
    from .._loading.fairseq_models.build import as_dictionary
    from .._plugin.general import GeneralPath

    weights = model.weights
    assert isinstance(weights, Checkpoints)
    uncovered = weights.uncovered or "the general path's own flag"
    require(weights.precision != "int8", f"int8 needs the tuned path, which does not cover {uncovered}")
    if not resources.general:
        logger.info("using the general path, which is slower: the tuned path does not cover %s", uncovered)
    members = [member.to(weights.device, DTYPES[weights.precision]) for member in weights.members]
    return GeneralPath(members, as_dictionary(model.target.vocabulary), resources)
