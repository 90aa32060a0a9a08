"""The routes of the service."""

import contextlib
import functools
import hmac
import logging
import math
import numbers
import os
import re
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import IO

from anyio.to_thread import run_sync
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route

from .._evaluator import Evaluator
from .._program import Program
from .._types import is_whole
from ..client import EvaluationKey
from ..errors import Error, FormatError, InputError, KeyMismatchError, ResourceError
from . import protocol
from .body import Body, scratch_file
from .evaluation import evaluate_files, read_public_inputs
from .keyring import Keyring
from .protocol import MAX_CIPHERTEXTS, PIECE_BYTES, Refusal

# A fraction of any card that the GPU back end runs on.
_DEFAULT_MEMORY = 2**32
# More rows than any disk holds, and few enough for the runtime's 64-bit sizes.
_LARGEST_LIMIT = 2**48
_BINARY = "application/octet-stream"
_HASH = "[0-9a-f]{64}"
_PARAMETERS = {
    "ciphertexts": "[1-9][0-9]{0,8}",
    "with_key": "[01]",
    "manifest": _HASH,
    "public": _HASH,
}
_CODES = {FormatError: "damaged", KeyMismatchError: "key_mismatch", InputError: "bad_input"}

_log = logging.getLogger("ringsmith.service")

_Endpoint = Callable[[Request], Awaitable[Response]]


def _room(program: Program, memory: float | None, max_keys: int) -> int:
    """How many keys stay loaded."""
    each = int(program.report()["peak_bytes"])
    if memory is None:
        memory = max(_DEFAULT_MEMORY, each)
    if not isinstance(memory, numbers.Real) or not math.isfinite(memory):
        raise InputError(f"memory must be a number of bytes, not {memory!r}")
    if memory < each:
        raise ResourceError(f"a memory of {memory:,.0f} bytes holds no key: each takes {each:,}")
    return min(int(memory // each), max_keys)


def _refusal(error: Exception) -> Refusal:
    if isinstance(error, Refusal):
        return error
    for kind, code in _CODES.items():
        if isinstance(error, kind):
            return Refusal(code, str(error))
    cause = f"no scratch file: {error.strerror}" if isinstance(error, OSError) else str(error)
    _log.error("out of resources: %s", cause or "memory")
    return Refusal("out_of_resources", cause or "out of memory")


def _refused(refusal: Refusal) -> Response:
    headers = {"unauthorized": {"WWW-Authenticate": "Bearer"}, "stalled": {"Connection": "close"}}
    content = {"error": refusal.code, "message": str(refusal)}
    return JSONResponse(content, protocol.REFUSALS[refusal.code][0], headers.get(refusal.code))


async def _no_route(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    content = {"error": "no_route", "message": "the service has no such path and method"}
    return JSONResponse(content, error.status_code, error.headers)


def _name(request: Request) -> str:
    name: str = request.path_params["name"]
    if not re.fullmatch(_HASH, name):
        raise Refusal("bad_request", "a key's name is its SHA-256, in lower-case hexadecimal")
    return name


def _parameters(request: Request) -> dict[str, str]:
    for name, value in request.query_params.items():
        if name not in _PARAMETERS:
            raise Refusal("bad_request", f"the only parameters are {', '.join(_PARAMETERS)}")
        if not re.fullmatch(_PARAMETERS[name], value):
            raise Refusal("bad_request", f"{name} must match {_PARAMETERS[name]}")
    return dict(request.query_params)


def _sending(file: IO[bytes]) -> Response:
    """The content of a scratch file, which the caller may close."""
    size = os.fstat(file.fileno()).st_size
    if size <= PIECE_BYTES:
        return Response(file.read(), media_type=_BINARY)
    # Should the client leave before the first piece, this is closed when it is collected.
    own = os.fdopen(os.dup(file.fileno()), "rb")

    async def pieces() -> AsyncIterator[bytes]:
        with own:
            while piece := await run_sync(own.read, PIECE_BYTES):
                yield piece

    return StreamingResponse(pieces(), headers={"Content-Length": str(size)}, media_type=_BINARY)


def _keep_freed_pieces() -> None:
    """Has the heap keep the memory of a few pieces, and not fault its pages in for each anew.

    A piece is copied five times on its way to a scratch file. glibc keeps twice the largest block
    that it has seen freed, as mallopt(3) says, so it is shown one.
    """
    bytes(4 * PIECE_BYTES)


def server_token(given: str | None = None) -> str | None:
    return given if given is not None else os.environ.get("RINGSMITH_TOKEN") or None


class Service:
    """Takes the arguments of `rs.asgi`. If `local`, it answers only to names of the loopback."""

    def __init__(
        self,
        program: Program,
        token: str | None,
        memory: float | None,
        max_keys: int,
        row_limit: int,
        *,
        local: bool = False,
    ) -> None:
        if not isinstance(program, Program):
            raise InputError(
                f"expected a Program, from compile or load_program, not {type(program).__name__}"
            )
        for name, count in ("max_keys", max_keys), ("row_limit", row_limit):
            if not is_whole(count) or not 0 < count <= _LARGEST_LIMIT:
                raise InputError(f"{name} must be a whole number from 1 to 2^48, not {count!r}")
        token = server_token(token)
        self._credentials = None if token is None else protocol.authorization(token).split()[1]
        self._local = local
        self._manifest = program._evaluator.manifest
        self._manifest_hash = protocol.sha256(self._manifest.text)
        self._public = self._manifest.public_inputs
        self._sizes = protocol.Sizes(program.client, int(row_limit))
        self.room = _room(program, memory, int(max_keys))
        self._keyring = Keyring(program, self.room)
        _keep_freed_pieces()

    def application(self) -> Starlette:
        guarded = [
            ("GET", "/manifest", self._get_manifest),
            ("GET", "/limits", self._get_limits),
            ("GET", "/keys/{name}", self._get_key),
            ("PUT", "/keys/{name}", self._put_key),
            ("POST", "/keys/{name}/evaluate", self._evaluate),
        ]
        routes = [Route("/health", self._get_health)] + [
            Route(path, functools.partial(self._answer, path, endpoint), methods=[method])
            for method, path, endpoint in guarded
        ]
        return Starlette(routes=routes, exception_handlers={HTTPException: _no_route})

    async def _answer(self, route: str, endpoint: _Endpoint, request: Request) -> Response:
        """Logs only words of our own: a client's path, query or headers may hold its token."""
        start, outcome = time.perf_counter(), "ok"
        try:
            self._admit(request)
            response = await endpoint(request)
        except (Refusal, Error, OSError, MemoryError) as error:
            refusal = _refusal(error)
            response, outcome = _refused(refusal), refusal.code
        taken = 1e3 * (time.perf_counter() - start)
        _log.info(
            "%s %s %d %s %.1f ms", request.method, route, response.status_code, outcome, taken
        )
        return response

    def _admit(self, request: Request) -> None:
        # A web page could otherwise reach the service, by making its own name resolve to loopback.
        host = re.sub(r":\d*$", "", request.headers.get("host", "localhost")).strip("[]")
        if self._local and not protocol.is_loopback(host.lower()):
            raise Refusal(
                "wrong_host",
                "with no token, the Host must be localhost or a loopback address; start the server "
                "with RINGSMITH_TOKEN or --allow-anonymous",
            )
        if self._credentials is None:
            return
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            raise Refusal("unauthorized", "this service needs a bearer token")
        if not hmac.compare_digest(given.strip().encode(), self._credentials.encode()):
            raise Refusal("unauthorized", "the token is wrong")

    def _body(self, request: Request, limit: int) -> Body:
        return Body(request, limit, self._sizes, self._manifest.chunk_rows or 0)

    async def _get_health(self, request: Request) -> Response:
        return JSONResponse({"status": "ok"})

    async def _get_manifest(self, request: Request) -> Response:
        return Response(self._manifest.text, media_type="application/json")

    async def _get_limits(self, request: Request) -> Response:
        return JSONResponse(
            {
                "rows": self._sizes.rows,
                "ciphertexts": MAX_CIPHERTEXTS,
                "keys": self.room,
                "key_bytes": self._sizes.key,
                "request_bytes": self._sizes.request(1, with_key=False),
                "public_inputs": [port.name for port in self._public],
            }
        )

    async def _get_key(self, request: Request) -> Response:
        with self._keyring.holding(_name(request)):
            return Response(status_code=204)

    async def _put_key(self, request: Request) -> Response:
        name, body = _name(request), self._body(request, self._sizes.key)
        with self._keyring.holding(name, await body.key(name)) as key:
            await body.end()
            await self._keyring.use(key)
        return Response(status_code=204)

    async def _evaluate(self, request: Request) -> Response:
        name, parameters = _name(request), _parameters(request)
        count, with_key = int(parameters.get("ciphertexts", 1)), parameters.get("with_key") == "1"
        if count > MAX_CIPHERTEXTS:
            raise Refusal("too_large", f"a request may have at most {MAX_CIPHERTEXTS} ciphertexts")
        if parameters.get("manifest", self._manifest_hash) != self._manifest_hash:
            raise Refusal("other_program", "it now runs a program with another manifest")
        body = self._body(request, self._sizes.request(count, with_key))

        with contextlib.ExitStack() as stack:
            upload = await body.key(name) if with_key else None
            key = stack.enter_context(self._keyring.holding(name, upload))
            files = [stack.enter_context(await body.ciphertext()) for _ in range(count)]
            rest = stack.enter_context(await body.public_inputs()) if self._public else None
            await body.end()
            results = stack.enter_context(scratch_file())

            def work(evaluator: Evaluator, loaded: EvaluationKey) -> None:
                digest, rows = parameters.get("public"), self._sizes.rows
                public = read_public_inputs(rest, self._public, digest, rows) if rest else {}
                evaluate_files(evaluator, loaded, files, public, results)

            await self._keyring.use(key, work)
            return _sending(results)
