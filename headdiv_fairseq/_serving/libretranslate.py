"""LibreTranslate's routes, so that its clients work unchanged."""

import json
from dataclasses import replace
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from .._errors import HeaddivError, require
from .._options.serving import MOST_OUTPUTS, MOST_TEXTS
from .admission import Admission
from .schemas import Code, Text
from .service.directions import AUTO
from .service.service import Order

_FORMS = ("application/x-www-form-urlencoded", "multipart/form-data")


class Question(BaseModel):
    """Clients send fields of their own too, which are passed over."""

    q: Annotated[list[Text], Field(max_length=MOST_TEXTS)]
    source: Code
    target: Code
    format: Literal["text", "html"] = "text"
    alternatives: int = Field(0, ge=0, lt=MOST_OUTPUTS)
    api_key: str | None = None


def routes(admission: Admission) -> APIRouter:
    router, service, directions = APIRouter(tags=["LibreTranslate"]), admission.service, admission.service.directions
    schema = Question.model_json_schema()
    schema["properties"]["q"] = {"oneOf": [{"type": "string"}, schema["properties"]["q"]]}
    body = {"content": dict.fromkeys(("application/json", *_FORMS), {"schema": schema}), "required": True}
    listed = [{"code": each.code, "name": each.name, "targets": each.targets} for each in directions.languages]

    @router.post("/translate", openapi_extra={"requestBody": body})
    async def translate(request: Request) -> dict[str, Any]:
        """`translatedText`; `alternatives` if any are asked for; `detectedLanguage` for the source `auto`."""
        fields = await _fields(request)
        admission.check_key(request, fields.get("api_key"))
        is_one = "q" in fields and not isinstance(fields["q"], list)
        asked = Question.model_validate(fields | ({"q": [fields["q"]]} if is_one else {}))
        admission.check_size(asked.q)
        direction = directions.find(asked.source, asked.target)
        order = Order(direction, (replace(service.options, m=1 + asked.alternatives),))
        results = await admission.wait_for(request, lambda: service.translate(asked.q, order, asked.format == "html"))
        found = [[each.text for each in own] or [text] for text, (own,) in zip(asked.q, results, strict=True)]
        answer: dict[str, list[Any]] = {"translatedText": [each[0] for each in found]}
        if asked.alternatives:
            answer["alternatives"] = [each[1:] for each in found]
        if asked.source == AUTO:
            answer["detectedLanguage"] = [{"confidence": 100.0, "language": directions.codes[direction[0]]}] * len(
                found
            )
        return {name: values[0] if is_one else values for name, values in answer.items()}

    @router.get("/languages")
    async def languages() -> list[dict[str, Any]]:
        """Each with its `code`, its `name`, and the `targets` that it can be translated into."""
        return listed

    @router.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    return router


async def _fields(request: Request) -> dict[str, Any]:
    """From the query, and from a form or JSON. A field that is null or empty was not given."""
    body, pairs = await request.body(), request.query_params.multi_items()
    # curl and urllib call any body a form.
    is_form = request.headers.get("content-type", "").lower().startswith(_FORMS) and not body.lstrip().startswith(b"{")
    if is_form:
        form = await request.form(max_files=0, max_part_size=len(body))
        pairs += [(name, str(value)) for name, value in form.multi_items()]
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
