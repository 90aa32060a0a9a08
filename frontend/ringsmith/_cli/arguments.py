"""The commands' arguments. A flag that is not given is None, and `compile` then has its default."""

import argparse
from collections.abc import Callable
from importlib import metadata
from typing import Any

from .._options import CHOICES
from .._program import STAGES
from .._service.protocol import DEFAULT_MAX_KEYS, DEFAULT_ROW_LIMIT
from . import commands
from .doctor import doctor
from .explain import explain
from .serving import serve


def _per_output(text: str) -> Any:
    """`1e-3`, `1e-3,1e-6` or `mean=1e-3,var=1e-6`."""
    parts = [part.rpartition("=") for part in text.split(",")]
    try:
        if all(equals for _, equals, _ in parts):
            return {name: float(value) for name, _, value in parts}
        return tuple(map(float, text.split(","))) if len(parts) > 1 else float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not NUMBER, A,B or NAME=A,NAME=B") from None


def _number(text: str) -> float:
    """`1000` or `1e9`. Digits alone stay an integer, which a float may not hold."""
    try:
        return int(text) if text.isdecimal() else float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number, such as 5000 or 1e9") from None


def _target_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--target", choices=CHOICES["target"], default="auto", help="auto takes a GPU if it can")
    add("--insecure", action="store_true", help="allow parameters below the security level")


def _circuit_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "circuit",
        metavar="FILE[:NAME]",
        help="a .py or .onnx file; NAME picks one of its circuits, or of the model's outputs",
    )
    add(
        "--range",
        action="append",
        metavar="NAME=LOW,HIGH",
        help="of a model's input; NAME=FILE takes each column's from the rows of a file",
    )
    add(
        "--shape",
        action="append",
        metavar="NAME=N,N...",
        help="of a model's input, where the model leaves it open; the first may be None",
    )
    _target_options(parser)
    _accuracy_options(parser)
    _scheme_options(parser)
    _request_options(parser)
    # --samples and --range read files, also for the commands that take no flags about CSV.
    parser.set_defaults(decimal=None, header=None)


def _accuracy_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("accuracy").add_argument
    add("--tolerance", type=_per_output, help="absolute error of each real result (1e-3)")
    add("--rtol", type=_per_output, help="relative error, added to that (0)")
    add("--resolution", type=_number, help="reals that differ by this much compare exactly (1e-3)")
    add(
        "--samples",
        action="append",
        metavar="NAME=FILE[:COLUMNS]",
        help="calibrate on these values of an input; a name that comes again starts another set",
    )
    add("--margin", type=_number, help="how much wider than the samples' a range is (2)")
    add(
        "--guard",
        action=argparse.BooleanOptionalAction,
        help="check ranges under encryption; the default",
    )


def _scheme_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the scheme and its parameters").add_argument
    for name in ("scheme", "transform", "layout"):
        add(f"--{name}", choices=CHOICES[name], help="(auto)")
    add("--security", type=int, choices=CHOICES["security"], help="in bits (128)")
    add("--share-results", action="store_true", help="flood decrypted reals with noise")
    add("--standard-ring", action="store_true", help="keep to X^N + 1, also for batches of bits")
    add(
        "--bootstrap",
        action=argparse.BooleanOptionalAction,
        help="bootstrap where the circuit does not fit without; the default",
    )
    add("--manifest", metavar="FILE", help="take the keys and ciphertexts of this earlier manifest")
    add("--ring-degree", type=int, metavar="N", help="pin the degree of the ring")
    add("--log-q", type=int, metavar="BITS", help="pin the size of Q")
    add("--log-p", type=int, metavar="BITS", help="pin the size of P")
    add("--digits", type=int, metavar="N", help="pin the number of key-switching digits")


def _request_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("requests, and what they may cost").add_argument
    add("--bandwidth", type=_number, metavar="BYTES", help="a second, to the server (1.25e8)")
    add("--evaluations", type=_number, metavar="N", help="requests for each upload of keys (100)")
    add("--rows", type=_number, metavar="N", help="the usual rows of a request with a free axis")
    add("--max-rows", type=_number, metavar="N", help="the most rows that are pooled (1e6)")
    add(
        "--carry",
        action="extend",
        type=lambda text: text.split(","),
        metavar="NAME[,NAME]",
        help="outputs that come back as the inputs of their names",
    )
    add("--rounds", type=_number, metavar="N", help="the most evaluations that carry them")
    add("--max-request-bytes", type=_number, metavar="BYTES", help="limit the encrypted inputs")
    add("--max-key-bytes", type=_number, metavar="BYTES", help="limit the evaluation key's file")
    add("--max-peak-bytes", type=_number, metavar="BYTES", help="limit the server's memory")


def _client_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("manifest", metavar="MANIFEST.json")
    _target_options(parser)


def _input_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("inputs", nargs="*", metavar="NAME=FILE[:COLUMNS]", help="a .npy, .npz or CSV file")
    add("--decimal", choices=("point", "comma"), help="the decimal mark of CSV files")
    add("--header", choices=("yes", "no"), help="whether a first row of numbers names the columns")


def _server_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the server").add_argument
    add("--host", default="127.0.0.1", help="any but loopback needs RINGSMITH_TOKEN (127.0.0.1)")
    add("--port", type=int, default=8000, help="0 takes a free one (8000)")
    add("--allow-anonymous", action="store_true", help="serve any address with no token")
    add("--memory", type=_number, metavar="BYTES", help="for loaded keys (4 GiB, or one key)")
    add("--max-keys", type=int, metavar="N", default=DEFAULT_MAX_KEYS, help="loaded (%(default)s)")
    add(
        "--row-limit",
        type=_number,
        metavar="N",
        default=DEFAULT_ROW_LIMIT,
        help="the most rows of a request (%(default)s)",
    )
    add("--ssl-certfile", metavar="FILE", help="serve HTTPS with this certificate")
    add("--ssl-keyfile", metavar="FILE", help="its private key, unless that file holds it")
    # A saved program has its own.
    parser.set_defaults(target=None)


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="ringsmith", description="Compiles NumPy circuits to homomorphic encryption."
    )
    parser.add_argument("--version", action="version", version=f"ringsmith {_version()}")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(
        function: Callable[[argparse.Namespace], None],
        *groups: Callable[[argparse.ArgumentParser], None],
    ) -> Callable[..., Any]:
        summary = function.__doc__
        own = subparsers.add_parser(function.__name__, help=summary, description=summary)
        own.set_defaults(command=function)
        for group in groups:
            group(own)
        return own.add_argument

    results = "a .npy, .npz or .csv file; without it, CSV is printed"
    add = command(commands.compile, _circuit_options)
    add("-o", "--output", metavar="PATH", help="the executable; the manifest is PATH.json")
    add("--emit", choices=("traced", *STAGES), help="print this stage, and build nothing")
    add = command(commands.keygen, _client_options)
    add("-o", "--output", required=True, metavar="FOLDER")
    add("--force", action="store_true", help="replace a secret key that is there")
    add = command(commands.encrypt, _client_options, _input_options)
    add("--key", required=True, metavar="FILE", help="the public key, or the secret one")
    add("-o", "--output", required=True, metavar="FILE")
    add = command(commands.decrypt, _client_options)
    add("ciphertext", metavar="RESULTS.ct")
    add("--key", required=True, metavar="FILE", help="the secret key")
    add(
        "--partial", action="store_true", help="if some chunks of rows fail, still write the others"
    )
    add("-o", "--output", metavar="FILE", help=results)
    add = command(commands.run, _circuit_options, _input_options)
    add("-o", "--output", metavar="FILE", help=results)
    add = command(explain, _circuit_options)
    add("--plot", metavar="FILE", help="draw modulus and error along the circuit")
    command(serve, _circuit_options, _server_options)
    command(doctor)
    return parser


def _version() -> str:
    try:
        return metadata.version("ringsmith")
    except metadata.PackageNotFoundError:
        return "(not installed)"
