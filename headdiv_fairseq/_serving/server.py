"""The socket, and the server's life from its first answer to its last."""

import logging
import socket
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import TYPE_CHECKING

from .._errors import FlagError
from .._options.serving import Serving, ip_address

if TYPE_CHECKING:
    from .service.service import TranslationService

logger = logging.getLogger("headdiv_fairseq")


def listen(options: Serving) -> socket.socket:
    family = socket.AF_INET6 if ":" in options.host else socket.AF_INET
    try:
        listener = socket.create_server((options.host, options.port), family=family, backlog=2048)
    except (OSError, TypeError, UnicodeError) as error:
        cause = (getattr(error, "strerror", None) or str(error)).partition(" (")[0]
        raise FlagError(f"cannot listen on --host {options.host:.80} --port {options.port}: {cause}") from None
    # Otherwise an answer's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(
    service: "TranslationService", options: Serving, listener: socket.socket, announce: Callable[[str], None]
) -> None:
    """Until SIGTERM or Ctrl-C, and then until every request that it has taken is answered."""
    import uvicorn

    from .app import create_app
    from .connections import ImpatientProtocol
    from .service.scheduler import Scheduler

    scheduler = Scheduler()
    with closing(scheduler):
        scheduler.submit(service.warm_up).result()
        config = uvicorn.Config(
            create_app(service, scheduler, options),
            http=ImpatientProtocol,
            log_config=None,
            access_log=False,  # a query may hold a user's text
            server_header=False,
            proxy_headers=False,
            lifespan="off",
            ws="none",
        )
        config.load()
        # uvicorn raises the signal again once it has finished.
        with _only_errors_logged(), suppress(KeyboardInterrupt):
            announce(_address(options.host, listener.getsockname()[1]))
            uvicorn.Server(config).run([listener])


def _address(host: str, port: int) -> str:
    address = ip_address(host)
    host = "localhost" if not host or (address and address.is_unspecified) else host
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


@contextmanager
def _only_errors_logged() -> Iterator[None]:
    """A warning about a sentence may quote it."""
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        logger.setLevel(level)
