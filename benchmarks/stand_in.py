"""An OpenAI-compatible server on loopback that answers by a function, for the benchmarks and the tests."""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Reply = list[Any] | tuple[int, Any, dict[str, str]]  # texts or choices; or a status, a body and headers


def asked_text(request: dict[str, Any]) -> str:
    return str(request["messages"][0]["content"].rpartition("Text:\n")[2])


@contextmanager
def stand_in(answer: Callable[[dict[str, Any]], Reply]) -> Iterator[str]:
    """Gives its address. A request comes with its `headers`."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["content-length"])))
            reply = answer(request | {"headers": {name.lower(): value for name, value in self.headers.items()}})
            if isinstance(reply, list):
                choices = [each if isinstance(each, dict) else {"message": {"content": each}} for each in reply]
                reply = 200, {"choices": choices, "usage": {"total_tokens": 10}}, {}
            status, body, headers = reply[0], json.dumps(reply[1]).encode(), reply[2]
            self.send_response(status)
            for name, value in {"content-type": "application/json", "content-length": len(body), **headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: Any) -> None:
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

        def handle_error(self, *_: Any) -> None:
            """A client that has given up closes its connection."""

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()
