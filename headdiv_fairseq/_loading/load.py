"""Load a model of any kind. Each kind's library is imported only for a model that needs it."""

from .._options.running import Resources
from .folders import ModelFolder
from .model import Model, Weights


def load_weights(folder: ModelFolder, resources: Resources) -> Weights:
    if folder.is_hub:
        from .hub.weights import HubWeights

        return HubWeights(folder, resources)
    from .checkpoints.weights import Checkpoints

    return Checkpoints(folder, resources)


def load_model(folder: ModelFolder, resources: Resources | None = None) -> Model:
    """In the direction of the folder's settings; by default on the CPU."""
    return load_weights(folder, resources or Resources(device="cpu")).in_direction()
