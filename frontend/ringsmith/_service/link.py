"""The client's connection: it sends and receives bodies, and turns each failure into an error."""

import json
import os
import ssl
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import httpx
from tqdm import tqdm

from .._os_errors import reporting_os_errors
from .._source import warn
from ..errors import InputError, ServiceError
from .protocol import PIECE_BYTES, REFUSALS, Refusal, authorization, is_loopback

# Unlike an answer, a connection waits for no evaluation.
_CONNECT_SECONDS = 10
# Under the server's, so that the client is the one to drop an idle connection.
_IDLE_SECONDS = 60
# An exchange that ends sooner shows no progress.
_QUIET_SECONDS = 1
# Far more than any of the service's, and so the most that is read of a stranger's.
_LONGEST_REFUSAL = 2**14
# What a connection gives that the server has closed while it was idle.
_DROPPED = (httpx.RemoteProtocolError, httpx.ReadError, httpx.WriteError)


def _refusal(response: httpx.Response, text: bytes) -> Exception:
    try:
        content = json.loads(text)
        if REFUSALS[content["error"]][0] == response.status_code:
            # The words are another machine's, and must not steer this one's terminal.
            words = "".join(c if c.isprintable() else "?" for c in str(content["message"]))
            return Refusal(content["error"], words)
    except (KeyError, RecursionError, TypeError, ValueError):
        pass
    phrase = httpx.codes.get_reason_phrase(response.status_code)
    error = ServiceError(
        f"{response.request.method} {response.url.path} gave {response.status_code} {phrase}, "
        "which is no answer of Ringsmith's service; check the URL, and any proxy on the way"
    )
    error.status = response.status_code
    return error


class Link:
    """Threads may share it. Each connection is kept alive for the next exchange."""

    def __init__(
        self,
        url: str,
        token: str | None,
        verify: ssl.SSLContext | str | os.PathLike[str] | None,
        timeout: float | None,
        progress: bool | None,
    ) -> None:
        try:
            base = httpx.URL(url)
        except (httpx.InvalidURL, TypeError):
            base = httpx.URL()
        if base.scheme not in ("http", "https") or not base.host or base.query or base.userinfo:
            raise InputError(
                "the URL must be like http://127.0.0.1:8000 or https://host/path, with no query or "
                "password; a token goes in token="
            )
        self.url = str(base)
        headers = {"Accept-Encoding": "identity"}
        if token is not None:
            headers["Authorization"] = authorization(token)
        if base.scheme == "http" and not is_loopback(base.host):
            warn(f"anyone on the way to {base} can read a token and alter results", UserWarning)
        if isinstance(verify, str | os.PathLike):
            with reporting_os_errors(f"cannot read the certificates in {verify}"):
                verify = ssl.create_default_context(cafile=verify)
        options: dict[str, Any] = {
            "verify": verify or True,
            "limits": httpx.Limits(keepalive_expiry=_IDLE_SECONDS),
        }
        self._http = httpx.Client(
            base_url=base,
            headers=headers,
            timeout=httpx.Timeout(timeout, connect=_CONNECT_SECONDS),
            # With a transport of its own, it ignores the environment's proxy.
            transport=httpx.HTTPTransport(**options) if is_loopback(base.host) else None,
            **options,
        )
        watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
        self._shows_progress = watched if progress is None else progress

    def close(self) -> None:
        self._http.close()

    def exchange(
        self,
        method: str,
        path: str,
        parts: Sequence[bytes] = (),
        query: Mapping[str, str | int] | None = None,
        *,
        limit: int = _LONGEST_REFUSAL,
    ) -> bytearray:
        """Sends `parts` end to end, and gives the whole answer, of at most `limit` bytes.

        No route changes anything by being asked twice, so a dropped connection gets a second try.
        """
        if self._http.is_closed:
            raise ServiceError(f"the connection to {self.url} has been closed")
        try:
            try:
                return self._try(method, path, parts, query, limit)
            except _DROPPED:
                return self._try(method, path, parts, query, limit)
        except httpx.TimeoutException:
            raise ServiceError(f"{self.url} did not answer in time") from None
        except httpx.HTTPError as error:
            raise ServiceError(f"cannot reach {self.url}: {error}") from None

    def _try(
        self,
        method: str,
        path: str,
        parts: Sequence[bytes],
        query: Mapping[str, str | int] | None,
        limit: int,
    ) -> bytearray:
        size = sum(map(len, parts))
        with tqdm(
            desc="sending",
            total=size,
            unit="B",
            unit_scale=True,
            leave=False,
            delay=_QUIET_SECONDS,
            miniters=0,
            disable=not self._shows_progress,
        ) as bar:

            def pieces() -> Iterator[Any]:
                for part in parts:
                    for start in range(0, len(part), PIECE_BYTES):
                        yield (piece := memoryview(part)[start : start + PIECE_BYTES])
                        bar.update(len(piece))

            body: dict[str, Any] = {"content": pieces(), "headers": {"Content-Length": str(size)}}
            with self._http.stream(method, path, params=query, **(body if parts else {})) as answer:
                bar.set_description("receiving", refresh=False)
                bar.total = size + int(answer.headers.get("content-length", 0))
                received = bytearray()
                for data in answer.iter_raw():
                    received += data
                    bar.update(len(data))
                    if len(received) > (limit if answer.is_success else _LONGEST_REFUSAL):
                        break
        if not answer.is_success:
            raise _refusal(answer, bytes(received))
        if len(received) > limit:
            raise ServiceError(f"the answer of {self.url} is over the {limit:,} bytes it may have")
        return received
