"""A caller's files and HTML, through the same parsers as `headdiv translate` has."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..._documents import BINARY, PLAIN, Document, Request, format_of, open_document
from ..._documents.review import Reviewed, by_text
from ..._errors import require
from ..._formats.archives import archive
from ..._language.characters import clean
from ..._options.files import FileOptions
from ..._options.serving import MOST_FILE_BYTES, Serving
from ..._selection.results import Sentence, Translations
from ..._translation.documents import apply_review, fill, passage_of
from .scheduler import Plan
from .service import Order, TranslationService

_PACKED = 4  # times as much XML as a file of text may have


@dataclass(frozen=True)
class Upload:
    name: str
    data: bytes
    column: str | None = None

    @property
    def short_name(self) -> str:
        return clean(re.split(r"[/\\]", self.name)[-1])[-100:] or "file"


class Files:
    def __init__(self, service: TranslationService, options: Serving) -> None:
        self._service, self._options = service, options

    def opened(self, upload: Upload, order: Order) -> Document:
        name, options, limit = upload.short_name, FileOptions(column=upload.column), self._options.max_bytes
        text = replace(self._service.text, protect=True)
        require(len(upload.data) <= MOST_FILE_BYTES, f"{name} is larger than {MOST_FILE_BYTES >> 20} MB")
        kind, size = format_of(name, options, text) or PLAIN, len(upload.data)
        if kind in BINARY:
            parts = archive(name, upload.data, kind.upper()).infolist()
            size, limit = sum(each.file_size for each in parts if "/media/" not in each.filename), _PACKED * limit
            require(
                sum(each.file_size for each in parts) <= _PACKED * len(upload.data) + limit,
                f"{name} unpacks to too much",
            )
        require(size <= limit, f"{name} has {size:,} bytes of text and markup, and this server takes {limit:,}")
        document = open_document(
            kind, Request(name, upload.data, options, self._service.languages(order.direction), text)
        )
        order.check_cost(sum(len(each.source) for each in document.texts), self._options.max_cost)
        return document

    def html(self, text: str, order: Order) -> Document:
        languages, options = self._service.languages(order.direction), replace(self._service.text, protect=True)
        return open_document("html", Request("the text", text.encode(), FileOptions(), languages, options))

    def translate(self, documents: Sequence[Document], order: Order) -> Plan:
        """It gives each document's different versions, best first."""
        texts = [(document, text) for document in documents for text in document.texts]

        def written(found: list[list[Translations]]) -> list[list[bytes]]:
            for (_, text), (own, *_) in zip(texts, found, strict=True):
                fill(text, own)
            return list(map(_versions, documents))

        return self._service.plan([passage_of(*each) for each in texts], order).then(written)

    def sentences(self, document: Document, order: Order) -> list[tuple[str, str]]:
        """Each with its location, as in a review table."""
        passages = [passage_of(document, each) for each in document.texts]
        return [
            (location, sentence.source)
            for text, own in zip(document.texts, self._service.split(passages, order), strict=True)
            for location, sentence in Translations(
                [], text.location, (Sentence(each.text, []) for each in own)
            ).located()
        ]

    def written(self, document: Document, rows: Sequence[Reviewed]) -> bytes:
        apply_review(document, name := document.request.name, by_text(name, rows))
        return document.written()


def _versions(document: Document) -> list[bytes]:
    """Version n has each text's n-th translation."""
    found = [document.written()]
    for number in range(1, max((len(each.result) for each in document.texts), default=1)):
        for each in (each for each in document.texts if each.result):
            each.translation = each.result[number % len(each.result)].text
        found.append(document.written())
    return list(dict.fromkeys(found))
