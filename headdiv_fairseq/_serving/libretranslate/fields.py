"""A request's fields, however a client sends them."""

import json
from typing import Any
from urllib.parse import parse_qsl

from fastapi import Request

from ..._errors import HeaddivError, require
from ..._options.serving import MOST_TEXTS

FORM, MULTIPART = "application/x-www-form-urlencoded", "multipart/form-data"

_MOST_FIELDS = 2 * MOST_TEXTS


async def fields_of(request: Request, files: int = 0) -> dict[str, Any]:
    """From the query, and from a form or JSON. A field that is null or empty was not given."""
    body, kind = await request.body(), request.headers.get("content-type", "").lower()
    pairs: list[tuple[str, Any]] = _pairs(request.scope["query_string"])
    # curl and urllib call any body a form.
    is_form = kind.startswith((FORM, MULTIPART)) and not body.lstrip().startswith(b"{")
    if is_form and kind.startswith(FORM):
        pairs += _pairs(body)
    elif is_form:
        pairs += (await request.form(max_files=files, max_fields=_MOST_FIELDS, max_part_size=len(body))).multi_items()
    fields: dict[str, Any] = dict(pairs)
    if len(texts := [value for name, value in pairs if name == "q"]) > 1:
        fields["q"] = texts
    if body and not is_form:
        try:
            sent = json.loads(body)
        except (ValueError, RecursionError):
            raise HeaddivError("the body is neither JSON nor a form") from None
        require(isinstance(sent, dict), "the body must be a JSON object")
        fields |= sent
    return {name: value for name, value in fields.items() if value is not None and (value != "" or name == "q")}


def _pairs(form: bytes) -> list[tuple[str, Any]]:
    """Letters may come as they are, as `curl -d` sends them, or with percent signs."""
    try:
        return list(parse_qsl(form.decode(), True, errors="strict", max_num_fields=_MOST_FIELDS))
    except UnicodeError:
        raise HeaddivError("the form is not UTF-8") from None
    except ValueError:
        raise HeaddivError(f"the form has more than {_MOST_FIELDS:,} fields") from None
