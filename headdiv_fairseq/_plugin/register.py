"""Importing this module registers the plugin with fairseq."""

from ..models import lstm_attention, transformer_headdiv  # noqa: F401
from ..tasks import translation  # noqa: F401
from . import compat

compat.install()
