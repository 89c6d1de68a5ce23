"""What a chat model writes around its answer."""

import regex

from .words import Span

END_TOKEN = r"<[|｜][^<>]{1,40}[|｜]>|</?s>|<(?:end_of_turn|eos|pad)>|\[/?INST\]"
THINKING = r"<(think|thinking|reasoning)>.*?(?:</\1>|\Z)"
_LABEL = (
    r"translation|translated|übersetzung|traduction|traducción|tradução|traduzione|vertaling|překlad|tłumaczenie|перевод"
    r"|翻译|翻譯|译文|翻訳|번역"
)
PREAMBLE = rf"(?:[^:：.]{{0,60}}[.!] )?[^:：.]{{0,60}}(?:{_LABEL})[^:：.]{{0,40}}[:：]"

_THOUGHT = regex.compile(rf"(?s)(?:\s*{THINKING})+|.*?</think>")
_OPENING = regex.compile(
    rf"(?i)\s*(?:{PREAMBLE}|(?:sure|certainly|okay|here(?: is|'s))\b[^:\n]{{0,80}}:(?=\n)|text:)\**"
)
_END = regex.compile(rf"(?:{END_TOKEN}|\s)+\Z", regex.REVERSE)
_AROUND = [
    regex.compile(rf"(?s)\s*{each}\s*")
    for each in (r"```\w*\n?([^`]*)```", r"\*\*([^*]*)\*\*", r'["“„«]([^"“”„«»]*)["”“»]')
]


def without_wrappers(answer: str, source: str | None) -> Span:
    """Where the translation lies. A source is one sentence, and what it has itself is no wrapper."""
    start = thought.end() if (thought := _THOUGHT.match(answer)) else 0
    end = max(start, token.start()) if (token := _END.search(answer)) else len(answer)
    opening = _OPENING.match(answer, start, end)
    if opening and (
        answer.startswith("\n", opening.end()) or not regex.search("[:：]", ":" if source is None else source)
    ):
        start = opening.end()
    start = end - len(answer[start:end].lstrip())
    if source is None:
        return start, end
    end = note if (note := answer.find("\n\n", start, end)) > 0 and "\n" not in source else end
    for pattern in _AROUND:
        if (inner := pattern.fullmatch(answer, start, end)) and source[:1] not in "`*\"'“„«‘「":
            start, end = inner.span(1)
    return start, end
