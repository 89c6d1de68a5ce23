"""Short hashes, by which a lock and a review table know a text without holding it."""

import base64
import hashlib
import re

_SPACES = re.compile(r"[ \t\r\n]+")


def digest(*parts: str | bytes) -> str:
    """Eight letters and digits."""
    data = b"\0".join(part if isinstance(part, bytes) else part.encode(errors="surrogatepass") for part in parts)
    return base64.b64encode(hashlib.sha256(data).digest()[:6]).decode().replace("+", "x").replace("/", "y")


def squeezed(text: str) -> str:
    """Whatever its wrapping and its line ends. A no-break space is somebody's choice, and stays."""
    return _SPACES.sub(" ", text).strip(" ")
