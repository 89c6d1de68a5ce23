"""Answers that are made ready before they reach the event loop."""

from urllib.parse import quote

from pydantic import BaseModel
from starlette.responses import Response


def as_json(answer: BaseModel) -> Response:
    return Response(answer.model_dump_json(), media_type="application/json")


def attachment(name: str, data: bytes) -> Response:
    """Never shown as a page of this server, whatever it holds."""
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, '')}", "Cache-Control": "no-store"}
    return Response(data, headers=headers, media_type="application/octet-stream")
