"""The values that Excel stores beside formulas. openpyxl drops them, and programs that compute nothing need them."""

import io
import zipfile
from datetime import date, time, timedelta
from typing import Any

from lxml import etree

from ..._formats.sheets.files import cells_of, workbook

_MAIN = "{http://schemas.openxmlformats.org/spreadsheetml/2006/main}"


def with_stored_values(name: str, source: bytes, book: Any, saved: bytes) -> bytes:
    """saved: the book, in which no cell has moved since it was read from the source."""
    pages = [page for page in book.worksheets if any(cell.data_type == "f" for cell in cells_of(page).values())]
    if not pages:
        return saved
    computed, parts = workbook(name, source, data_only=True), {page.path.lstrip("/"): page.title for page in pages}
    with (
        zipfile.ZipFile(io.BytesIO(saved)) as old,
        zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as new,
    ):
        for part in old.namelist():
            data = old.read(part)
            new.writestr(part, _filled(data, computed[parts[part]]) if part in parts else data)
    return out.getvalue()


def _filled(data: bytes, computed: Any) -> bytes:
    from openpyxl.utils.datetime import to_excel

    root = etree.fromstring(data)
    for formula in root.iter(_MAIN + "f"):
        element = formula.getparent()
        cell = computed[element.get("r")] if element.tag == _MAIN + "c" else None
        if cell is None or (value := cell.value) is None:
            continue
        if isinstance(value, date | time | timedelta):
            value = to_excel(value, computed.parent.epoch)
        element.set("t", {"s": "str", "b": "b", "e": "e"}.get(cell.data_type, "n"))
        stored = element.find(_MAIN + "v")
        stored = etree.SubElement(element, _MAIN + "v") if stored is None else stored
        stored.text = str(int(value) if isinstance(value, bool) else value)
    return bytes(etree.tostring(root))
