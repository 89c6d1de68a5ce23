"""The model for a pair of languages, where a user names none."""

from .._errors import require
from .._language.codes import is_language, plain_language

# These have run on real weights here. Any other pair gets its OPUS-MT model.
_MODELS = {
    **dict.fromkeys((("en", "de"), ("en", "fr"), ("en", "ro")), "google-t5/t5-base"),
    ("de", "en"): "google/flan-t5-base",
}
_OPUS_CODES = {"fil": "tl", "nb": "no"}


def default_model(source: str, target: str) -> str:
    for flag, code in (("--source-lang", source), ("--target-lang", target)):
        require(is_language(code), f"{flag} {code:.40} is no language's code, such as de or pt-BR")
    one, other = str(plain_language(source)), str(plain_language(target))
    require(one != other, f"--source-lang and --target-lang are both {one}")
    return _MODELS.get(
        (one, other), f"Helsinki-NLP/opus-mt-{_OPUS_CODES.get(one, one)}-{_OPUS_CODES.get(other, other)}"
    )
