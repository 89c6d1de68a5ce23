"""Translators without a model, which take a document the whole way."""

from dataclasses import dataclass

from headdiv_fairseq._documents import Request, open_document
from headdiv_fairseq._options.decoding import Decoding
from headdiv_fairseq._options.files import FileOptions
from headdiv_fairseq._selection.candidates import Candidate
from headdiv_fairseq._translation.files.update import Update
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


def translate(update, *changes, doubts=False):
    choosing, splitter = (
        Decoding(k=0, m=len(changes), doubts=doubts),
        Splitter(languages=update.document.request.languages),
    )
    pipeline, waiting = Pipeline([Masking(), Rewriting(changes)], choosing, splitter, window=100), update.to_translate()
    for (text, _), (passage, result) in zip(waiting, pipeline.translate(each for _, each in waiting), strict=True):
        update.settle(text, passage.laid_out(result))
    return update.written()


def translated(kind, data, *changes, languages=("en", "de"), doubts=False, **options):
    written = translate(Update(opened(kind, data, languages, **options)), *changes, doubts=doubts)
    return written.decode() if isinstance(data, str) else written


def upper(text):
    """Letter for letter, unlike ß."""
    return "".join(each.upper() if len(each.upper()) == 1 else each for each in text)
