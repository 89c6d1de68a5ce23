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
from .service.service import Order, TranslationService

_KEY_REFUSALS = "this server needs an API key", "the API key is wrong"


class Admission:
    def __init__(self, service: TranslationService, scheduler: Scheduler, options: Serving) -> None:
        self.service, self.options, self._scheduler, self._waiting = service, options, scheduler, 0

    def check_key(self, request: Request, given: object = None, says: tuple[str, str] = _KEY_REFUSALS) -> None:
        """says: for no key, and for a wrong one."""
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        offered = [given, token.encode("latin-1").decode(errors="replace") if scheme.lower() == "bearer" else None]
        keys = [each.encode(errors="replace") for each in offered if isinstance(each, str) and each]
        wanted = self.options.api_key
        if wanted and not any(secrets.compare_digest(each, wanted.encode()) for each in keys):
            raise HTTPException(403, says[bool(keys)])

    def check_size(self, texts: Sequence[str], order: Order | None = None) -> None:
        size, limit = sum(map(len, texts)), self.options.max_characters
        require(size <= limit, f"the text has {size:,} characters, and this server takes {limit:,} at a time")
        if order:
            order.check_cost(size, self.options.max_cost)

    async def wait_for(self, request: Request, start: Callable[[], Any], size: int) -> Any:
        """start, size: as `Scheduler.submit` takes them. The request's body must have been read."""
        if self._waiting >= self.options.max_queue:
            raise HTTPException(429, "the server is busy: try again in a moment")
        self._waiting += 1
        work = asyncio.wrap_future(self._scheduler.submit(start, size))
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
