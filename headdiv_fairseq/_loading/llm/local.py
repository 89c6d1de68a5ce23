"""A decoder-only model in this process, as transformers runs it."""

import threading
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from ..._decoding.kernels.linear import DTYPES
from ..._errors import FlagError, HeaddivError, first_line, require
from ..._formats.completions import Answer
from ..._options.running import Resources
from ..._runs.workdir import hash_files
from ..._transformers import import_transformers
from ..devices import resolve_device, resolve_precision
from ..folders import ModelFolder
from ..hub.fetch import fetch
from ..hub.location import Location
from ..standard import finite
from .model import Draw

_OPENING_TOKENS = 8
_drawing = threading.Lock()  # `generate` draws from torch's one generator


class LocalChat:
    concurrency, most_choices = 1, 16

    def __init__(self, folder: ModelFolder, location: Location, resources: Resources) -> None:
        folder.refuse_fairseq_settings(resources)
        for each in (each for each in resources.changed() if each.name in ("max_tokens", "batch_size")):
            raise FlagError(f"{resources.flag(each.name)} does not apply to an LLM")
        require(
            resources.precision != "int8", "--precision int8 does not apply to an LLM: use a server, with --endpoint"
        )
        self._folder, self._commit, self._device = folder, location.commit, resolve_device(resources)
        self.name, self.precision = (
            folder.path.absolute().name,
            resolve_precision(resources.precision or "auto", self._device, False),
        )
        trained_in = location.config.get("dtype") or location.config.get("torch_dtype")
        if (resources.precision or "auto", self.precision, trained_in) == ("auto", "fp16", "bfloat16"):
            self.precision = "fp32"  # its values may overflow fp16, as Gemma 3's do
        fetched = fetch(location, "AutoModelForCausalLM", DTYPES[self.precision])
        for name, tensor in fetched.model.named_parameters():
            finite(name, tensor)
        self._model, self._tokenizer = fetched.model.to(self._device), fetched.tokenizer
        self.has_template = bool(self._tokenizer.chat_template)
        self.takes_languages = "source_lang_code" in str(self._tokenizer.chat_template)
        ends = self._model.generation_config.eos_token_id
        self._ends = [
            each
            for each in (*(ends if isinstance(ends, list) else [ends]), self._tokenizer.eos_token_id)
            if each is not None
        ]
        # Its own settings, such as a penalty on repeats, would change the scores.
        self._model.generation_config = import_transformers().GenerationConfig(
            eos_token_id=self._ends, pad_token_id=self._ends[0]
        )

    def fingerprint(self) -> dict[str, Any]:
        if self._commit is None:
            return {"model_sha256": hash_files(sorted(self._folder.files()))}
        return {"model": str(self._folder.path), "revision": self._commit}

    def answers(self, draw: Draw) -> list[Answer]:
        tokenizer, scores = self._tokenizer, _Scores()
        inputs = self._as_chat(draw) if self.has_template else tokenizer(draw.prompt, return_tensors="pt")
        start = inputs["input_ids"].size(1)
        room = getattr(self._model.config.get_text_config(), "max_position_embeddings", start + draw.max_tokens) - start
        require(room > 0, f"the prompt has {start:,} tokens, which is more than {self.name} takes")
        with _drawing, torch.random.fork_rng([self._device] * (self._device.type == "cuda")), torch.inference_mode():
            torch.manual_seed(draw.seed)
            rows = self._model.generate(
                **inputs.to(self._device),
                do_sample=True,
                temperature=draw.temperature,
                top_p=draw.top_p,
                top_k=0,
                num_return_sequences=draw.count,
                max_new_tokens=min(draw.max_tokens, room),
                logits_processor=[scores],
                **{} if self.has_template else {"stop_strings": "\n", "tokenizer": tokenizer},
            )
            scores.note(rows)
        found = map(self._answer, rows[:, start:].tolist(), torch.stack(scores.chosen, 1).tolist())
        opening = tokenizer.decode(rows[0, max(start - _OPENING_TOKENS, 0) : start])  # a template may begin the thought
        return [replace(each, ran_out=not each.is_whole and _is_thinking(opening + each.text)) for each in found]

    def _as_chat(self, draw: Draw) -> Any:
        from jinja2 import TemplateError

        content: Any = draw.prompt
        if draw.languages:
            source, target = draw.languages
            content = [{"type": "text", "source_lang_code": source, "target_lang_code": target, "text": draw.prompt}]
        try:
            return self._tokenizer.apply_chat_template(
                [{"role": "user", "content": content}],
                add_generation_prompt=True,
                enable_thinking=False,
                return_tensors="pt",
            )
        except TemplateError as error:
            raise HeaddivError(f"the chat template of {self.name} refuses the request: {first_line(error)}") from None

    def _answer(self, tokens: list[int], scores: list[float]) -> Answer:
        end = next((at for at, token in enumerate(tokens) if token in self._ends), len(tokens))
        text = self._tokenizer.decode(tokens[:end], skip_special_tokens=True)
        # A token alone may be half of a character, or lose its space.
        edges = [len(self._tokenizer.decode(tokens[:at], skip_special_tokens=True)) for at in range(end + 1)]
        pieces = [(text[low:high].encode(), score) for low, high, score in zip(edges, edges[1:], scores, strict=False)]
        is_whole = end < len(tokens) or (not self.has_template and text.endswith("\n"))
        return Answer(text, [*pieces, *((b"", score) for score in scores[end : end + 1])], is_whole, spent=end)


def _is_thinking(text: str) -> bool:
    return text.rfind("<think") > text.rfind("</think")


class _Scores:
    """A logits processor that changes nothing. It keeps the log-probability of each token that is drawn."""

    def __init__(self) -> None:
        self.chosen: list[Tensor] = []  # [n] for each step
        self._last: Tensor | None = None  # [n, V]

    def __call__(self, input_ids: Tensor, logits: Tensor) -> Tensor:
        self.note(input_ids)
        self._last = logits.float().log_softmax(-1)
        return logits

    def note(self, input_ids: Tensor) -> None:
        if self._last is not None:
            self.chosen.append(self._last.gather(1, input_ids[:, -1:])[:, 0])
