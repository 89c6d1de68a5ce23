"""An LLM has no attention to link words by, so it is shown numbered tags, and puts them into its answer itself."""

import re
from collections.abc import Iterator, Sequence

from ..._language.links import Links
from ..._language.words import Span
from ..._markup.masking import LeftOut, Masked

TAG = re.compile(r"</?\d+/?>")


class Tagged:
    def __init__(self, text: str, masked: Masked | None) -> None:
        self._source, self._phrases = text, list[Span]()
        tags, parts, end = list(self._tags(masked.left_out if masked else [])), [], 0
        for place, tag in tags:
            place += not tag.startswith("</") and not tag.endswith("/>") and text.startswith(" ", place)
            parts += [text[end:place], tag]
            end = max(end, place)
        self.text, self.tags = "".join([*parts, text[end:]]), [tag for _, tag in tags]

    def links(self, translation: str, places: dict[str, int]) -> Links:
        """places: where its tags stood in the translation."""
        links = _Placed.in_order(self._source, translation)
        assert isinstance(links, _Placed)
        links.spans = {}
        for number, phrase in enumerate(self._phrases, 1):
            start, end = (places.get(each, places.get(f"<{number}/>")) for each in (f"<{number}>", f"</{number}>"))
            if start is not None and end is not None:
                start += translation.startswith(" ", start) and start < end
                links.spans[phrase] = start, len(translation[:end].rstrip())
        return links

    def _tags(self, nodes: Sequence[LeftOut]) -> Iterator[tuple[int, str]]:
        """Those at the sentence's ends have their places already."""
        for node in nodes:
            if {node.start, node.end} <= {0, len(self._source)}:
                yield from self._tags(node.inner)
                continue
            self._phrases.append((node.start, node.end))
            number = len(self._phrases)
            if node.start < node.end:
                yield from ((node.start, f"<{number}>"), *self._tags(node.inner), (node.end, f"</{number}>"))
            else:
                yield node.start, f"<{number}/>"


class _Placed(Links):
    spans: dict[Span, Span]

    def project(self, phrase: Span, allowed: Sequence[Span]) -> tuple[Span | None, bool]:
        start, end = self.spans.get(phrase, (0, 0))
        if any(low <= start < end <= high for low, high in allowed):
            return (start, end), True
        return super().project(phrase, allowed)[0], False

    def boundary(self, place: int, choices: Sequence[int]) -> int:
        if known := self.spans.get((place, place)):
            return min(choices, key=lambda each: abs(each - known[1]))
        return super().boundary(place, choices)
