"""`ringsmith serve`: the service on uvicorn."""

import argparse
import logging
import resource
import signal
import socket
import sys
from typing import Any

from .._extras import require
from .._os_errors import reporting_os_errors
from .._program import Program, load_program
from .._runtime import cuda_device_name
from .._service.protocol import is_loopback
from ..errors import InputError
from .circuits import split_suffix
from .compiling import compile_circuit, given_options

# Longer than `rs.connect` and the usual proxies keep an idle connection, so that they close it.
_IDLE_SECONDS = 75


def _program(arguments: argparse.Namespace) -> Program:
    if split_suffix(arguments.circuit)[0].lower().endswith((".py", ".onnx")):
        return compile_circuit(arguments)
    if flags := sorted(given_options(arguments) - {"target", "insecure"}):
        raise InputError(
            f"{flags[0]} is an option for compiling, and {arguments.circuit} is compiled already"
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


def _listener(arguments: argparse.Namespace, *, may_be_public: bool) -> socket.socket:
    family, address = _address(arguments.host, arguments.port, may_be_public=may_be_public)
    with reporting_os_errors(f"cannot listen on {arguments.host}, port {arguments.port}"):
        listener = socket.create_server(address, family=family)
    # Connections inherit this. Without it, the end of an answer may wait 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _url(listener: socket.socket, scheme: str) -> str:
    host, port = listener.getsockname()[:2]
    return f"{scheme}://{f'[{host}]' if listener.family == socket.AF_INET6 else host}:{port}"


def serve(arguments: argparse.Namespace) -> None:
    """Answers requests over HTTP, for a program that was saved, or a .py or .onnx file."""
    require("serve", "anyio", "starlette", "uvicorn")
    import uvicorn

    from .._service.app import Service, server_token
    from .._service.connection import Connection

    if arguments.ssl_keyfile and not arguments.ssl_certfile:
        raise InputError("--ssl-keyfile needs --ssl-certfile")
    may_be_public = arguments.allow_anonymous or server_token() is not None
    # A client that comes while the program is compiled then waits, and is not turned away.
    listener = _listener(arguments, may_be_public=may_be_public)

    program = _program(arguments)
    if (target := program.report()["target"]) == "cuda":
        cuda_device_name()  # With no card, this fails now and not at the first request.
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
    url = _url(listener, "https" if config.ssl else "http")
    print(f"serving {program} on {target}, with room for {service.room} keys, at {url}", flush=True)
    # uvicorn finishes its requests, and then raises the signal again for this handler.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(0))
    uvicorn.Server(config).run([listener])
