"""Translators without a model, which take a document the whole way."""

from dataclasses import dataclass
from io import StringIO
from unittest import mock

from headdiv_fairseq._documents import Request, open_document
from headdiv_fairseq._options.decoding import Decoding
from headdiv_fairseq._options.files import FileOptions
from headdiv_fairseq._runs.unfinished import Work
from headdiv_fairseq._selection.candidates import Candidate
from headdiv_fairseq._translation.documents import translate_texts
from headdiv_fairseq._translation.masking import Masking
from headdiv_fairseq._translation.pipeline import Pipeline
from headdiv_fairseq._translation.segment import Stage
from headdiv_fairseq._translation.splitting import Splitter


@dataclass
class Rewriting(Stage):
    changes: tuple

    def prepare(self, segments):
        for each in segments:
            each.candidates = [Candidate(change(each.text), score=-at) for at, change in enumerate(self.changes)]


def opened(kind, data, languages=("en", "de"), **options):
    data = data.encode() if isinstance(data, str) else data
    return open_document(kind, Request(f"file.{kind}", data, FileOptions(**options), languages))


def translated(kind, data, *changes, languages=("en", "de"), doubts=False, **options):
    document = opened(kind, data, languages, **options)
    choosing = Decoding(k=0, m=len(changes), doubts=doubts)
    pipeline = Pipeline([Masking(), Rewriting(changes)], choosing, Splitter(languages=languages), window=100)
    translate_texts(document, mock.Mock(pipeline=pipeline, options=choosing), Work(StringIO()), {}, mock.Mock())
    return document.written().decode() if isinstance(data, str) else document.written()


def upper(text):
    """Letter for letter, unlike ß."""
    return "".join(each.upper() if len(each.upper()) == 1 else each for each in text)
