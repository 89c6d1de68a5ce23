"""uvicorn waits for a request's headers for ever. This does not."""

import asyncio

from uvicorn.protocols.http.h11_impl import H11Protocol

HEADER_SECONDS = 10


class ImpatientProtocol(H11Protocol):
    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._expect_headers()

    def on_response_complete(self) -> None:
        self._expect_headers()
        super().on_response_complete()

    def _expect_headers(self) -> None:
        self.loop.call_later(HEADER_SECONDS, self._close_unless_begun, self.cycle)

    def _close_unless_begun(self, last: object) -> None:
        if self.cycle is last:
            self.transport.close()
