"""Bytes become text here, for each file on its own."""

import codecs
import re
from collections.abc import Iterable, Iterator, Sequence

from .._errors import HeaddivError, first_line, require
from .._language.codes import plain_language

BAD_BYTES = re.compile("[\udc80-\udcff]")  # what stands for them until their line is known

_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_MARKED = ("utf-8-sig", "utf-16", "utf-32")  # their codecs drop the byte-order mark
_SHORTEST_CUT = 4096  # bytes; a shorter chunk ends where its file or its writer's line does
_PLAIN_ASCII = re.compile(rb"[\t\n\r -~]*")
# What Windows saves each language in. For any other it is cp1252.
_CODE_PAGES = {
    "cp1250": "bs cs hr hu pl ro sk sl sq",
    "cp1251": "be bg kk mk mn ru sr uk",
    "cp1253": "el",
    "cp1254": "az tr",
    "cp1255": "he yi",
    "cp1256": "ar fa ur",
    "cp1257": "et lt lv",
    "cp1258": "vi",
    "cp874": "th",
    "cp932": "ja",
    "cp949": "ko",
    "gb18030": "zh",
    "big5": "zh",
}


def code_pages(languages: Iterable[str | None]) -> list[str]:
    """Those in which Windows may have saved a text in these languages. None is any language."""
    pages = []
    for language in map(plain_language, languages):
        own = [page for page, users in _CODE_PAGES.items() if language is None or language in users.split()]
        pages += own if own and language else ["cp1252", *own]
    return list(dict.fromkeys(pages))


def known_encoding(named: str | None) -> str:
    try:
        "".encode(named or "utf-8")  # unlike a look-up, this also rejects base64 and its kind
    except LookupError:
        raise HeaddivError(f"--encoding {named} is not a known text encoding") from None
    return named or "utf-8"


def encoding_of(name: str, data: bytes, named: str | None, likely: Sequence[str] = (), is_whole: bool = True) -> str:
    """UTF-8, -16 or -32 if the bytes are that. Otherwise the named encoding, or the best of the likely ones."""
    is_wide = len("a".encode(known_encoding(named))) > 1
    if _PLAIN_ASCII.fullmatch(data):
        return "utf-8"

    import chardet

    others = [] if named else list(likely)
    # A last letter in a code page would pass for the start of one in UTF-8, and UTF-32 needs whole characters.
    sample = data + b"  " if is_whole else data
    if b"\0" in data:
        sample = data[: max(len(data) // 4, 1) * 4]
    found = chardet.detect(
        sample,
        max_bytes=len(sample),
        include_encodings=[*_UNICODE, *others],
        no_match_encoding=None,
        compat_names=False,
    )
    kind = found["mime_type"] or "text"
    is_binary = kind == "application/pdf" or (not kind.startswith("text") and data.count(b"\0") > 2)
    require(is_wide or not is_binary, f"{name} is a binary file ({kind}), not text")
    return (named or "utf-8") if found["encoding"] in (None, "ascii") else str(found["encoding"])


def decoded_chunks(name: str, chunks: Iterable[bytes], named: str | None, likely: Sequence[str] = ()) -> Iterator[str]:
    """Plain ASCII is the same in every encoding, so the first chunk that has more decides."""
    decoder, _ = None, known_encoding(named)
    for chunk in chunks:
        mark = ""
        if decoder is None and not _PLAIN_ASCII.fullmatch(chunk):
            encoding = encoding_of(name, chunk, named, likely, is_whole=len(chunk) < _SHORTEST_CUT)
            decoder = codecs.getincrementaldecoder(encoding)("surrogateescape")
            mark = "\ufeff" if encoding in _MARKED else ""
        yield mark + _decoded(name, decoder, chunk) if decoder else chunk.decode()
    if decoder:
        yield _decoded(name, decoder, b"")


def decoded(name: str, data: bytes, encoding: str) -> str:
    """With its line ends as they were saved, and a byte-order mark if it had one."""
    text = checked_whole(name, _decoded(name, codecs.getincrementaldecoder(encoding)("surrogateescape"), data, True))
    return "\ufeff" + text if encoding in _MARKED else text


def checked_whole(name: str, text: str) -> str:
    if bad := BAD_BYTES.search(text) or re.search("\0", text):
        line = text.count("\n", 0, bad.start()) + 1
        raise HeaddivError(f"{name}: line {line} {fault_of_bytes(bad[0] == chr(0))}")
    return text


def fault_of_bytes(has_nul: bool) -> str:
    if has_nul:
        return "holds a NUL byte: it is binary, or UTF-16 that needs --encoding"
    return "is not valid text in the expected encoding (UTF-8 by default); name the file's own with --encoding"


def _decoded(name: str, decoder: codecs.IncrementalDecoder, data: bytes, is_last: bool = False) -> str:
    try:
        return decoder.decode(data, is_last or not data)
    except UnicodeError as error:  # in UTF-16, where no character can stand for bad bytes
        raise HeaddivError(f"{name} is damaged or cut short: {first_line(error)}") from None
