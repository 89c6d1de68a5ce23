"""Translated files that wait to be fetched. They stay in memory, each under a name that cannot be guessed."""

import asyncio
import secrets

from starlette.exceptions import HTTPException

KEPT_SECONDS = 600
_MOST_BYTES, _MOST_FILES = 200 * 2**20, 1000


class Downloads:
    def __init__(self) -> None:
        self._files: dict[str, bytes] = {}

    def keep(self, name: str, data: bytes) -> str:
        if len(self._files) >= _MOST_FILES or sum(map(len, self._files.values())) + len(data) > _MOST_BYTES:
            raise HTTPException(429, "the server holds too many files: try again in a few minutes")
        self._files[key := f"{secrets.token_hex(24)}.{name}"] = data
        asyncio.get_running_loop().call_later(KEPT_SECONDS, self._files.pop, key)
        return key

    def get(self, key: str) -> tuple[str, bytes]:
        if key not in self._files:
            raise HTTPException(404, f"there is no such file: each is removed after {KEPT_SECONDS // 60} minutes")
        return key.partition(".")[2], self._files[key]
