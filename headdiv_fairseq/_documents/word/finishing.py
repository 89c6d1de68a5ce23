"""What a translated document needs besides its words: their direction, and the properties that fields show."""

from collections.abc import Iterable
from typing import Any

import regex
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.text.run import Run

# What may follow each of these elements, whose order the schema fixes.
_AFTER_BIDI = (
    "adjustRightInd snapToGrid spacing ind contextualSpacing mirrorIndents suppressOverlap jc textDirection "
    "textAlignment textboxTightWrap outlineLvl divId cnfStyle rPr sectPr pPrChange"
)
_AFTER_BIDI_VISUAL = (
    "tblStyleRowBandSize tblStyleColBandSize tblW jc tblCellSpacing tblInd tblBorders shd tblLayout tblCellMar tblLook "
    "tblCaption tblDescription tblPrChange"
)
_RIGHT_TO_LEFT = regex.compile(r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}]")
_CORE_PROPERTIES = {"title": "title", "subject": "subject", "description": "comments", "category": "category"}


def set_direction(roots: Iterable[Any], is_right_to_left: bool) -> None:
    for root in roots:
        for flag in list(root.iter(qn("w:bidi"), qn("w:bidiVisual"), qn("w:rtl"))):
            flag.getparent().remove(flag)
        for table in root.iter(qn("w:tblPr")) if is_right_to_left else ():
            table.insert_element_before(
                OxmlElement("w:bidiVisual"), *(f"w:{each}" for each in _AFTER_BIDI_VISUAL.split())
            )
        for paragraph in root.iter(qn("w:p")) if is_right_to_left else ():
            properties = paragraph.get_or_add_pPr()
            properties.insert_element_before(OxmlElement("w:bidi"), *(f"w:{each}" for each in _AFTER_BIDI.split()))
            _mark_runs(paragraph)


def _mark_runs(paragraph: Any) -> None:
    """Word has a bold and an italic of their own for these scripts. A name in Latin letters keeps its direction."""
    runs = [Run(each, paragraph) for each in paragraph.iter(qn("w:r"))]
    is_mixed = any(_RIGHT_TO_LEFT.search(run.text) for run in runs)
    for run in runs:
        if run.text and (_RIGHT_TO_LEFT.search(run.text) or not (is_mixed and any(map(str.isalpha, run.text)))):
            run.font.rtl, run.font.cs_bold, run.font.cs_italic = True, run.font.bold, run.font.italic


def bound_texts(roots: Iterable[Any]) -> dict[Any, str]:
    """Each binding of a field to a property, with the field's text."""
    bindings = (binding for root in roots for binding in root.iter(qn("w:dataBinding")))
    return {each: _text_of(each.getparent().getparent()) for each in bindings}


def follow_bindings(file: Any, roots: Iterable[Any], before: set[str]) -> None:
    """Word fills a bound field from its property on opening. before: the texts of the source's bound fields."""
    for binding, text in bound_texts(roots).items():
        name = regex.search(r"coreProperties.*:(\w+)(?:\[1\])?\Z", binding.get(qn("w:xpath"), ""))
        if text in before:
            continue
        if name and name[1] in _CORE_PROPERTIES and len(text) <= 255:  # the longest that a property may be
            setattr(file.core_properties, _CORE_PROPERTIES[name[1]], text)
        else:
            binding.getparent().remove(binding)


def _text_of(element: Any) -> str:
    return "".join(each.text or "" for each in element.iter(qn("w:t")))
