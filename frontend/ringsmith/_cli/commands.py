"""The commands that compile, make keys, encrypt, decrypt and run."""

import argparse
import math
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TypeVar

from tqdm import tqdm

from .._atomic import replacing
from .._failures import Failures
from .._inputs import Port, Values, check_inputs
from .._os_errors import reporting_os_errors
from .._streaming import decrypt_file, encrypt_file
from .._together import replace_together
from ..client import Client, load
from ..errors import InputError
from .circuits import running, split_suffix
from .compiling import chosen_circuit, compile_circuit
from .reading import read_inputs
from .writing import write_outputs

_Block = TypeVar("_Block", bound=Mapping[str, Values])

# `run` makes keys for each block, so its blocks are large.
_RUN_ELEMENTS = 2**22


def _client(arguments: argparse.Namespace) -> Client:
    return Client(arguments.manifest, insecure=arguments.insecure, target=arguments.target)


def _protect(output: str | None, *sources: str | None) -> None:
    if output and Path(output).is_file():
        for source in filter(None, sources):
            if Path(source).exists() and Path(output).samefile(source):
                raise InputError(f"the output would replace {source}; choose another with -o")


def _input_paths(arguments: argparse.Namespace) -> list[str]:
    return [split_suffix(word.partition("=")[2])[0] for word in arguments.inputs]


def _counted(blocks: Iterable[_Block], ports: list[Port], output: str | None) -> Iterator[_Block]:
    """Shows progress on a terminal, unless results appear there."""
    free = [port.name for port in ports if port.any_rows]
    wanted = free and sys.stderr.isatty() and (output or not sys.stdout.isatty())
    line = "{n:,} rows done [{elapsed}, {rate_noinv_fmt}]"
    # With a size of 0, tqdm does not ask the terminal, and so also draws on one that has no size.
    with tqdm(
        disable=not wanted,
        bar_format=line,
        unit=" rows",
        unit_scale=True,
        leave=False,
        ncols=0,
        nrows=0,
    ) as progress:
        for block in blocks:
            yield block
            progress.update(max((len(block[name]) for name in free if name in block), default=0))


def compile(arguments: argparse.Namespace) -> None:
    """Builds the server's executable and the client's manifest."""
    path, name = split_suffix(arguments.circuit)
    _protect(arguments.output, path)
    if not arguments.emit:
        output = arguments.output or name or Path(path).stem
        _protect(output, path)
        compile_circuit(arguments).save(output)
        return
    if arguments.emit == "traced":
        with running(path):
            text, _ = chosen_circuit(arguments)._trace()
    else:
        text = compile_circuit(arguments).ir(arguments.emit)
    if arguments.output:
        with replacing(arguments.output) as file:
            file.write(text.encode())
    else:
        sys.stdout.write(text)


def keygen(arguments: argparse.Namespace) -> None:
    """Writes secret.key, public.key and evaluation.key."""
    client, folder = _client(arguments), Path(arguments.output)
    if (secret := folder / "secret.key").exists() and not arguments.force:
        raise InputError(
            f"{secret} exists, and what was encrypted for it needs it; "
            "choose another folder, or replace it with --force"
        )
    with reporting_os_errors(f"cannot make the folder {folder}"):
        folder.mkdir(parents=True, exist_ok=True)
    keys = client.keygen()
    # The secret key goes last: old results need it, and a failure in between keeps it.
    documents = {"evaluation": keys.evaluation, "public": keys.public, "secret": keys.secret}
    replace_together({folder / f"{name}.key": key.save for name, key in documents.items()})


def encrypt(arguments: argparse.Namespace) -> None:
    """Encrypts some or all of the secret inputs."""
    _protect(arguments.output, arguments.key, arguments.manifest, *_input_paths(arguments))
    client = _client(arguments)
    ports = client._manifest.joint_inputs
    blocks = read_inputs(arguments.inputs, ports, client._manifest.chunk_rows, arguments)
    output = arguments.output
    encrypt_file(client, load(arguments.key), _counted(blocks, ports, output), output)


def decrypt(arguments: argparse.Namespace) -> None:
    """Decrypts the results of an evaluation."""
    _protect(arguments.output, arguments.key, arguments.manifest, arguments.ciphertext)
    client = _client(arguments)
    skipped = Failures() if arguments.partial else None
    blocks = decrypt_file(client, load(arguments.key), arguments.ciphertext, skipped)
    manifest = client._manifest
    write_outputs(arguments.output, manifest, _counted(blocks, manifest.outputs, arguments.output))
    if skipped and skipped.spans:
        raise skipped.error()


def run(arguments: argparse.Namespace) -> None:
    """Compiles, makes keys, encrypts, evaluates and decrypts."""
    _protect(arguments.output, *_input_paths(arguments))
    evaluator = compile_circuit(arguments)._evaluator
    manifest = evaluator.manifest
    free = [port for port in manifest.inputs if port.any_rows]
    chunk = manifest.chunk_rows or 1
    elements = sum(math.prod(port.array_shape(chunk)) for port in free)
    rows = chunk * max(_RUN_ELEMENTS // max(elements, 1), 1)

    def results() -> Iterator[dict[str, Values]]:
        fixed: dict[str, Values] = {}
        # Rows that are pooled must meet under one key.
        size = None if manifest.max_rows else rows
        for number, block in enumerate(
            read_inputs(arguments.inputs, manifest.inputs, size, arguments)
        ):
            fixed = check_inputs(manifest.inputs, fixed | block, number * rows)
            yield evaluator.run(fixed)

    write_outputs(
        arguments.output, manifest, _counted(results(), manifest.outputs, arguments.output)
    )
