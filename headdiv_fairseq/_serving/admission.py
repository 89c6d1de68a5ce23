"""Where a request is let in, waits for the model, and is dropped if its client leaves."""

import asyncio
import secrets
from collections.abc import Callable, Sequence
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request

from .._errors import require
from .._options.serving import Serving
from .service.scheduler import Scheduler
from .service.service import TranslationService


class Admission:
    def __init__(self, service: TranslationService, scheduler: Scheduler, options: Serving) -> None:
        self.service, self.options, self._scheduler, self._waiting = service, options, scheduler, 0

    def check_key(self, request: Request, given: object = None) -> None:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        offered = [given, token.encode("latin-1").decode(errors="replace") if scheme.lower() == "bearer" else None]
        keys = [each.encode(errors="replace") for each in offered if isinstance(each, str) and each]
        wanted = self.options.api_key
        if wanted and not any(secrets.compare_digest(each, wanted.encode()) for each in keys):
            raise HTTPException(403, "the API key is wrong" if keys else "this server needs an API key")

    def check_size(self, texts: Sequence[str]) -> None:
        size, limit = sum(map(len, texts)), self.options.max_characters
        require(size <= limit, f"the text has {size:,} characters, and this server takes {limit:,} at a time")

    async def wait_for(self, request: Request, start: Callable[[], Any]) -> Any:
        """start: as `Scheduler.submit` takes it. The request's body must have been read."""
        if self._waiting >= self.options.max_queue:
            raise HTTPException(429, "the server is busy: try again in a moment")
        self._waiting += 1
        work = asyncio.wrap_future(self._scheduler.submit(start))
        leaving = asyncio.ensure_future(request.receive())
        try:
            await asyncio.wait([work, leaving], return_when=asyncio.FIRST_COMPLETED)
            if not work.done():
                raise ClientDisconnect
            return work.result()
        finally:
            self._waiting -= 1
            work.cancel()
            leaving.cancel()
