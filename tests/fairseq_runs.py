"""The tiny model through fairseq's commands, and through ours to compare with."""

from support import fairseq, sentences

from headdiv_fairseq import Translator

SHORT = ("--max-len-b", 8, "-s", "de", "-t", "en")
K = ("--head-sample-k", 5)


def generate_args(tiny, path="model.pt"):
    paths = ":".join(str(tiny / name) for name in path.split(":"))
    return (tiny, "--path", paths, "--dataset-impl", "raw", "--num-workers", 0, *SHORT)


def generate(tiny, *flags, path="model.pt"):
    return fairseq("generate", *generate_args(tiny, path), *flags)


def interactive(tiny, *flags, source=None):
    return fairseq(
        "interactive", tiny, "--path", tiny / "model.pt", "--input", source or tiny / "test.de-en.de", *SHORT, *flags
    )


def by_translator(model, **options):
    is_varied = "variety" in options
    outputs = Translator(model, precision="fp32").translate(
        sentences(13), **{"k": 5, "max_len_b": 8, "fill": is_varied, **options}
    )
    if is_varied:  # the plugin does not put the doubted ones last
        outputs = [sorted(own, key=lambda each: -each.score) for own in outputs]
    return {index: [each.text for each in translations] for index, translations in enumerate(outputs)}
