"""The recipes' --user-dir: headdiv_fairseq, fairseq's mixture of experts, and the MMI baseline's language model."""

import importlib
import os
import sys
from pathlib import Path
from typing import Any

import fairseq
import torch
from fairseq.models import register_model
from fairseq.models.transformer_lm import TransformerLanguageModel, TransformerLanguageModelConfig
from torch import Tensor

from headdiv_fairseq import add_head_sampling

_PENALISED_TOKENS = 3

if os.environ.get("BF16_PRODUCTS"):
    # fairseq's own --bf16 needs a TPU. Weights and sums stay in float32.
    torch.set_float32_matmul_precision("medium")
    torch.backends.cuda.enable_flash_sdp(False)  # on a CPU too, where it is ten times slower in this mode

# A wheel holds the examples inside the package, and a source checkout beside it. Some builds have neither.
for _home in Path(fairseq.__file__).parents[:2]:
    if (_home / "examples/translation_moe/translation_moe_src").is_dir():
        sys.path.append(str(_home / "examples/translation_moe"))
        importlib.import_module("translation_moe_src")
        add_head_sampling("translation_moe")
        break


@register_model("anti_lm", dataclass=TransformerLanguageModelConfig)
class AntiLanguageModel(TransformerLanguageModel):
    """With a negative --lm-weight, MMI-antiLM (Li et al. 2016). Only a response's first tokens are
    penalised: they decide whether it is bland, and a penalty on the rest would reward bad grammar.
    """

    def forward(self, src_tokens: Tensor, **kwargs: Any) -> Any:
        # fairseq's search feeds the whole prefix again at every step, and reads only the last position.
        if self._is_generation_fast and src_tokens.size(1) > _PENALISED_TOKENS:
            return None
        return super().forward(src_tokens, **kwargs)

    def get_normalized_probs(self, net_output: Any, log_probs: bool, sample: Any = None) -> Tensor:
        """[N, T, V], or a zero that broadcasts to it."""
        if net_output is None:
            return next(self.parameters()).new_zeros(1, 1, 1)
        scores: Tensor = super().get_normalized_probs(net_output, log_probs, sample)
        return scores
