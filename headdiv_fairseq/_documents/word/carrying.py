"""Copy a paragraph's content from an earlier output, with the links, pictures and comments that it names by number."""

import io
from copy import deepcopy
from functools import cached_property
from typing import Any

from docx.image.exceptions import UnrecognizedImageError
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml.ns import qn

from ..._errors import HeaddivError

_ID, _NAME = qn("w:id"), qn("w:name")
_RELATIONSHIP = qn("r:id").removesuffix("id")
_BOOKMARKS = (qn("w:bookmarkStart"), qn("w:bookmarkEnd"))
_COMMENTS = (qn("w:commentRangeStart"), qn("w:commentRangeEnd"), qn("w:commentReference"))
# These hold or name other paragraphs, which have slots of their own. So they are taken from the source.
_OBJECTS = ("AlternateContent", "drawing", "pict", "object", "footnoteReference", "endnoteReference")


class Carrier:
    def __init__(self, file: Any, earlier: Any, name: str) -> None:
        self._file, self._earlier, self._name = file, earlier, name
        self._comment_ids: dict[str, str] = {}

    def fill(self, paragraph: Any, part: Any, old: Any, old_part: Any) -> None:
        """The paragraph keeps only its own properties."""
        copy = deepcopy(old)
        replaced: list[tuple[Any, Any]] = []
        for kind in _OBJECTS:
            replaced += zip(_objects(copy, kind), _objects(paragraph, kind), strict=False)
        for theirs, _ in replaced:
            theirs.clear()
        self._renumber(copy, part, old_part)
        for theirs, own in replaced:
            theirs.getparent().replace(theirs, own)
        present = {(each.tag, each.get(_ID)) for each in copy.iter(*_BOOKMARKS)}
        starts, ends = (
            [each for each in paragraph.findall(tag) if (tag, each.get(_ID)) not in present] for tag in _BOOKMARKS
        )
        content = [each for each in copy if each.tag != qn("w:pPr")]
        paragraph[:] = [*paragraph.findall(qn("w:pPr")), *starts, *content, *ends]

    def _renumber(self, copy: Any, part: Any, old_part: Any) -> None:
        for element in list(copy.iter()):
            if element.tag in _BOOKMARKS and element.get(_ID) not in self._bookmark_ids:
                element.getparent().remove(element)
            elif element.tag in _BOOKMARKS:
                element.set(_ID, self._bookmark_ids[element.get(_ID)])
            elif element.tag in _COMMENTS:
                element.set(_ID, self._comment_id(element.get(_ID)))
            for name, value in element.items():
                if name.startswith(_RELATIONSHIP) and value in old_part.rels:
                    element.set(name, self._related(part, old_part.rels[value]))

    def _related(self, part: Any, relationship: Any) -> str:
        if relationship.is_external:
            return str(part.relate_to(relationship.target_ref, relationship.reltype, is_external=True))
        try:
            picture = part.package.get_or_add_image_part(io.BytesIO(relationship.target_part.blob))
        except UnrecognizedImageError:
            raise HeaddivError(f"{self._name} has a chart or an object that its source lacks: add it there") from None
        return str(part.relate_to(picture, RELATIONSHIP_TYPE.IMAGE))

    @cached_property
    def _bookmark_ids(self) -> dict[str, str]:
        """The source's for each of the earlier output's."""
        own = {each.get(_NAME): each.get(_ID) for each in self._file.element.iter(_BOOKMARKS[0])}
        theirs = self._earlier.element.iter(_BOOKMARKS[0])
        return {each.get(_ID): own[each.get(_NAME)] for each in theirs if each.get(_NAME) in own}

    @cached_property
    def _sources_comments(self) -> dict[tuple[str, str], str]:
        return {
            (each.author, each.text): str(each.comment_id) for each in self._file.comments if each.author != "headdiv"
        }

    def _comment_id(self, old_id: str) -> str:
        if old_id not in self._comment_ids and (old := self._earlier.comments.get(int(old_id))):
            known = self._sources_comments.get((old.author, old.text))
            added = None if known else self._file.comments.add_comment(old.text, old.author, old.initials)
            self._comment_ids[old_id] = str(added.comment_id) if added else str(known)
        return self._comment_ids.get(old_id, old_id)


def _objects(paragraph: Any, kind: str) -> list[Any]:
    """The outermost, in the order of their numbers, since a translation may have moved them."""

    def number(element: Any) -> int:
        ids = [element.get(_ID), *(each.get("id") for each in element.iter("{*}docPr"))]
        return next((int(each) for each in ids if each and each.isdecimal()), 0)

    def is_outermost(element: Any) -> bool:
        return next(element.iterancestors(qn("w:p"), *(f"{{*}}{each}" for each in _OBJECTS))) is paragraph

    return sorted(filter(is_outermost, paragraph.iter(f"{{*}}{kind}")), key=number)
