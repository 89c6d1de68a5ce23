"""An OpenAI-compatible server. Servers differ in what they take, so this learns it from their refusals."""

import os
import re
import time
from itertools import count
from typing import Any
from urllib.parse import urlsplit

import openai

from ..._errors import FlagError, HeaddivError, require
from ..._formats.completions import Answer, answers_of
from ..._options.running import ENDPOINT_KEY, Resources
from ..._options.serving import ip_address
from ..folders import ModelFolder
from .model import Draw

_ATTEMPTS, _FIRST_WAIT, _LONGEST_WAIT = 6, 0.5, 60.0  # the waits double, in seconds
# In the order in which they are given up.
_OPTIONAL = ("generation_config", "n", "logprobs", "seed", "top_p", "temperature", "max_tokens")
_HEADERS = ("host", "accept", "accept-encoding", "connection", "content-length", "content-type", "user-agent")
_MOST_CHOICES = 16


class Endpoint:
    precision, has_template = "the endpoint's", True

    def __init__(self, folder: ModelFolder, resources: Resources) -> None:
        folder.refuse_fairseq_settings(resources)
        idle = [each.name for each in resources.changed() if each.name not in ("concurrency", "timeout")]
        for name in [*idle, *["revision"] * bool(folder.settings.revision)]:
            raise FlagError(f"{resources.flag(name)} does not apply to --endpoint, whose server decides that")
        self.name, self.concurrency, self._timeout = str(folder.served_name), resources.concurrency, resources.timeout
        self.most_choices, self._unsupported = _MOST_CHOICES, set[str]()
        self._key, self._url = os.environ.get(ENDPOINT_KEY, "").strip(), _checked(str(folder.settings.endpoint))
        require(self._key.isascii() and self._key.isprintable(), f"${ENDPOINT_KEY} has characters that no key has")
        host = urlsplit(self._url).hostname or ""
        is_local = host == "localhost" or bool((address := ip_address(host)) and address.is_loopback)
        self._client = openai.OpenAI(
            api_key="unused",
            base_url=self._url,
            max_retries=0,
            timeout=resources.timeout,
            http_client=openai.DefaultHttpxClient(
                follow_redirects=False, trust_env=not is_local, event_hooks={"request": [self._set_headers]}
            ),
        )

    def fingerprint(self) -> dict[str, Any]:
        return {"model": self.name}

    def answers(self, draw: Draw) -> list[Answer]:
        wanted: dict[str, Any] = {"n": draw.count, "logprobs": True, "seed": draw.seed, "top_p": draw.top_p}
        wanted |= {"temperature": draw.temperature, "max_tokens": draw.max_tokens}
        if self.most_choices == 1:  # as `transformers serve`, which does not sample for a temperature alone
            wanted["generation_config"] = '{"do_sample": true}'
        left_out, first = set(self._unsupported), None
        while True:
            fields = {
                name: value for name, value in wanted.items() if name not in left_out and (name, value) != ("n", 1)
            }
            if "max_tokens" in left_out:  # OpenAI's newer models know it by this name alone
                fields["max_completion_tokens"] = draw.max_tokens
            try:
                body = self._post(draw, fields)
                break
            except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
                named = [name for name in fields if re.search(rf"\b{name}\b", error.message)]
                first = first or error
                name = next((each for own in (named, fields) for each in _OPTIONAL if each in own), None)
                if name is None:
                    raise self._refusal(first) from None
                left_out.add(name)
        self._unsupported |= left_out  # only now is it known that they were the cause
        found = answers_of(body)[: draw.count]
        require(found, f"{self._url} gave an answer that is no chat completion")
        if len(found) < draw.count:  # many servers pass over n
            self.most_choices = len(found)
        return found

    def _post(self, draw: Draw, fields: dict[str, Any]) -> Any:
        body = {"model": self.name, "messages": [{"role": "user", "content": draw.prompt}], **fields}
        for attempt in count(1):
            wait = _FIRST_WAIT * 2 ** (attempt - 1)
            try:
                return self._client.post("/chat/completions", body=body, cast_to=object)
            except openai.APITimeoutError:
                raise HeaddivError(
                    f"{self._url} gave no answer within {self._timeout:g} seconds: see --timeout"
                ) from None
            except openai.APIConnectionError as error:
                require(attempt < _ATTEMPTS // 2, f"cannot reach {self._url}: {self._quoted(error.__cause__ or error)}")
            except openai.APIStatusError as error:
                if error.status_code in (400, 422):
                    raise
                if attempt == _ATTEMPTS or not (error.status_code in (408, 429) or error.status_code >= 500):
                    raise self._refusal(error) from None
                asked = error.response.headers.get("retry-after", "")
                wait = float(asked) if re.fullmatch(r"\d+(\.\d+)?", asked) else wait
            except ValueError:  # not JSON
                return None
            time.sleep(min(wait, _LONGEST_WAIT))

    def _set_headers(self, request: Any) -> None:
        """The client would add what OPENAI_* variables hold, which is meant for another service."""
        for name in set(request.headers) - set(_HEADERS):
            del request.headers[name]
        if self._key:
            request.headers["authorization"] = f"Bearer {self._key}"

    def _refusal(self, error: openai.APIStatusError) -> HeaddivError:
        status, body = error.status_code, error.body
        if 300 <= status < 400:
            place = self._quoted(error.response.headers.get("location"))
            return HeaddivError(f"{self._url} redirects to {place}, which is not followed: give that as --endpoint")
        advice = {401: f"; set ${ENDPOINT_KEY}", 403: f"; set ${ENDPOINT_KEY}", 404: "; check --endpoint and --model"}
        said = body.get("message") or body.get("detail") or body if isinstance(body, dict) else body
        return HeaddivError(
            f"{self._url} refused a request (HTTP {status}: {self._quoted(said)}){advice.get(status, '')}"
        )

    def _quoted(self, said: object) -> str:
        text = " ".join(str(said or "").split())
        return (text.replace(self._key, "...") if self._key else text)[:300]


def _checked(url: str) -> str:
    """As people give it: the host alone, with /v1, or the whole route."""
    try:
        parts = urlsplit(url)
        is_sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isprintable()
    except ValueError:
        is_sound = False
    require(is_sound, "--endpoint needs an address such as http://localhost:8000/v1")
    require(
        not (parts.username or parts.password or parts.query), f"--endpoint takes no key or query: set ${ENDPOINT_KEY}"
    )
    return parts._replace(path=parts.path.rstrip("/").removesuffix("/chat/completions") or "/v1").geturl()
