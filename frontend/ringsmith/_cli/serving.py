"""`ringsmith serve`: the service on uvicorn."""

import argparse
import ctypes
import logging
import resource
import signal
import socket
import sys
from collections.abc import Callable
from typing import Any

from .._atomic import reporting_os_errors
from .._program import Program, load_program
from .._runtime import call, cuda_available
from .._service.protocol import DEFAULT_MAX_KEYS, DEFAULT_ROW_LIMIT, is_loopback, needing_extra
from ..errors import InputError
from .circuits import split_suffix
from .compiling import compile_circuit, given_options

# Longer than `rs.connect` and the usual proxies keep an idle connection, so that they close it.
_IDLE_SECONDS = 75


def serve_options(parser: argparse.ArgumentParser, number: Callable[[str], float]) -> None:
    add = parser.add_argument_group("the server").add_argument
    add("--host", default="127.0.0.1", help="any but loopback needs RINGSMITH_TOKEN (127.0.0.1)")
    add("--port", type=int, default=8000, help="0 takes a free one (8000)")
    add("--allow-anonymous", action="store_true", help="serve any address with no token")
    add("--memory", type=number, metavar="BYTES", help="for loaded keys (4 GiB, or one key)")
    add("--max-keys", type=int, metavar="N", default=DEFAULT_MAX_KEYS, help="loaded (%(default)s)")
    add(
        "--row-limit",
        type=number,
        metavar="N",
        default=DEFAULT_ROW_LIMIT,
        help="the most rows of a request (%(default)s)",
    )
    add("--ssl-certfile", metavar="FILE", help="serve HTTPS with this certificate")
    add("--ssl-keyfile", metavar="FILE", help="its private key, unless that file holds it")
    # A saved program has its own.
    parser.set_defaults(target=None)


def _program(arguments: argparse.Namespace) -> Program:
    if split_suffix(arguments.circuit)[0].endswith(".py"):
        return compile_circuit(arguments)
    if flags := sorted(given_options(arguments) - {"target", "insecure"}):
        raise InputError(
            f"{flags[0]} is an option for compiling a FILE.py, and {arguments.circuit} is compiled "
            "already"
        )
    return load_program(arguments.circuit, target=arguments.target)


def _address(host: str, port: int, *, may_be_public: bool) -> tuple[socket.AddressFamily, Any]:
    if not 0 <= port < 2**16:
        raise InputError(f"a port is from 0 to 65535, not {port}")
    with reporting_os_errors(f"cannot find the host {host}"):
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
    if not may_be_public and not is_loopback(str(address[0])):
        raise InputError(
            f"other machines may reach {host}: set RINGSMITH_TOKEN, or pass --allow-anonymous"
        )
    return family, address


def serve(arguments: argparse.Namespace) -> None:
    """Answers requests over HTTP, for FILE.py or for a program that was saved."""
    with needing_extra():
        import uvicorn

        from .._service.app import Service, server_token
        from .._service.connection import Connection
    may_be_public = arguments.allow_anonymous or server_token() is not None
    family, address = _address(arguments.host, arguments.port, may_be_public=may_be_public)
    if arguments.ssl_keyfile and not arguments.ssl_certfile:
        raise InputError("--ssl-keyfile needs --ssl-certfile")
    # A client that comes while the program is compiled then waits, and is not turned away.
    with reporting_os_errors(f"cannot listen on {arguments.host}, port {arguments.port}"):
        listener = socket.create_server(address, family=family)
    # Connections inherit this. Without it, the end of an answer may wait 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    program = _program(arguments)
    target = program.report()["target"]
    if target == "cuda" and not cuda_available():
        call("cuda_device_name", ctypes.byref(ctypes.c_char_p()))  # It fails, with the reason.
    rows = arguments.row_limit
    limits = arguments.memory, arguments.max_keys, int(rows) if rows % 1 == 0 else rows
    service = Service(program, None, *limits, local=not may_be_public)
    config = uvicorn.Config(
        service.application(),
        http=Connection,
        ssl_certfile=arguments.ssl_certfile,
        ssl_keyfile=arguments.ssl_keyfile,
        timeout_keep_alive=_IDLE_SECONDS,
        # Both would log paths and queries, where a client may have put its token.
        access_log=False,
        ws="none",
        log_config=None,
    )
    with reporting_os_errors("cannot use the certificate and its key"):
        config.load()
    # Each request under way holds a few scratch files.
    resource.setrlimit(resource.RLIMIT_NOFILE, resource.getrlimit(resource.RLIMIT_NOFILE)[1:] * 2)

    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("ringsmith").setLevel(logging.INFO)
    host, port = listener.getsockname()[:2]
    host = f"[{host}]" if family == socket.AF_INET6 else host
    url = f"{'https' if config.ssl else 'http'}://{host}:{port}"
    print(f"serving {program} on {target}, with room for {service.room} keys, at {url}", flush=True)
    # uvicorn finishes its requests, and then raises the signal again for this handler.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(0))
    uvicorn.Server(config).run([listener])
