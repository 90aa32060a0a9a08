"""A program as an HTTP service, and its client. docs/deployment.md has the routes.

    remote.py -> link.py  ~ HTTP ~  app.py -> body.py, keyring.py -> evaluation.py

Both sides share protocol.py. Only it and remote.py load without the `serve` extra. connection.py
stands before app.py under `ringsmith serve`.
"""

from typing import TYPE_CHECKING

from .._extras import require
from .._program import Program
from .protocol import DEFAULT_MAX_KEYS, DEFAULT_ROW_LIMIT
from .remote import Remote, connect

if TYPE_CHECKING:
    from starlette.applications import Starlette

__all__ = ["Remote", "asgi", "connect"]


def asgi(
    program: Program,
    *,
    token: str | None = None,
    memory: float | None = None,
    max_keys: int = DEFAULT_MAX_KEYS,
    row_limit: int = DEFAULT_ROW_LIMIT,
) -> "Starlette":
    """The service of `ringsmith serve`, to mount in an application or to give to an ASGI server.

    Requests need the bearer `token`, or else that of RINGSMITH_TOKEN, if there is one. At most
    `max_keys` keys stay loaded, within `memory` bytes, of which each takes the report's
    `peak_bytes`. A request may have `row_limit` rows.
    """
    require("serve", "anyio", "starlette")
    from .app import Service

    return Service(program, token, memory, max_keys, row_limit).application()
