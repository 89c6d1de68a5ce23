"""Where a server listens, whom it answers, and how much it takes."""

import ipaddress
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .._errors import require
from .declare import Options, option
from .decoding import Decoding

KEY_VARIABLE = "HEADDIV_API_KEY"
MOST_OUTPUTS, MOST_TEXTS, MOST_TERMS, MOST_VARIETIES = 20, 500, 200, 21
MOST_PAIRS = 1000  # of a request's own memory
LONGEST_SENTENCE = 2000  # characters, where a request is about one sentence

MOST_FILE_BYTES = 10 * 2**20  # of a Word or Excel file, with its pictures

_BYTES_A_CHARACTER = 12  # one beyond the first plane, escaped in JSON or in a form
_OTHER_BYTES = 250_000  # for a glossary and the other fields


@dataclass(frozen=True)
class Serving(Options):
    title = "server"

    host: str = option("127.0.0.1", "the address to listen on; any other machine's way in needs a key", metavar="HOST")
    port: int = option(5000, "0 takes any free one", low=0, high=65535, metavar="P")
    api_key: str | None = option(None, f"every translation needs this key (default: ${KEY_VARIABLE})", metavar="KEY")
    no_api_key: bool = option(False, "with another --host: open to everyone who can reach it")
    allow_host: tuple[str, ...] = option((), "another name by which it is reached; repeat it for more", metavar="NAME")
    allow_origin: tuple[str, ...] = option(
        (), "a site whose pages may call it, such as https://example.org, or *; repeat it for more", metavar="ORIGIN"
    )
    max_characters: int = option(20_000, "most text in one request", low=1, high=1_000_000)
    max_queue: int = option(64, "most requests that wait or run", low=1, high=10_000)

    def check(self) -> None:
        require(self.api_key != "", "--api-key is empty")
        require(not (self.api_key and self.no_api_key), f"--no-api-key cannot go with --api-key or ${KEY_VARIABLE}")
        require(
            self.is_private or self.api_key or self.no_api_key,
            f"--host {self.host} lets other machines in: pass --api-key KEY, or --no-api-key to serve everyone",
        )
        for each in self.allow_origin:
            require(
                re.fullmatch(r"\*|[A-Za-z][\w+.-]*://[^/\s*]+/?", each),
                f"--allow-origin needs a scheme and a host alone, as in https://example.org, not {each:.80}",
            )
        for each in self.allow_host:
            require(
                re.fullmatch(r"[\w.-]+", each), f"--allow-host needs a name, without a scheme or port, not {each:.80}"
            )

    @property
    def is_private(self) -> bool:
        address = ip_address(self.host)
        return self.host.lower() == "localhost" or bool(address and address.is_loopback)

    @property
    def origins(self) -> list[str]:
        return [each.lower().rstrip("/") for each in self.allow_origin]

    @property
    def max_cost(self) -> int:
        return MOST_OUTPUTS * self.max_characters

    @property
    def max_bytes(self) -> int:
        return _BYTES_A_CHARACTER * self.max_characters + _OTHER_BYTES


def cost_of(characters: int, m: int, varieties: int = 1) -> int:
    """Each variety after the first adds a tenth."""
    return characters * m * (9 + max(varieties, 1)) // 10


def ip_address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def served_options(given: Mapping[str, Any]) -> Decoding:
    options = Decoding.usual(given)
    require(options.m <= MOST_OUTPUTS, f"-m must be at most {MOST_OUTPUTS} for a server, not {options.m}")
    return options
