"""Head sampling through fairseq's hub interface."""

from importlib.resources import files

from fairseq.models.transformer import TransformerModel

import headdiv_fairseq

folder = str(files(headdiv_fairseq) / "demo_model")
hub = TransformerModel.from_pretrained(folder, bpe="sentencepiece", head_sample_k=4)
# `generate` gives all M translations; `translate` gives only the first.
for hypothesis in hub.generate(hub.encode("Zwei Kinder in gelben Jacken spielen am Strand mit einem Hund.")):
    print(hub.decode(hypothesis["tokens"]))
