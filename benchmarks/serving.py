"""Times one MNIST image through `rs.connect` and `ringsmith serve`, on loopback."""

import re
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import measure
from measure import Workload, duration, median_seconds, timed
from workloads import mnist

import ringsmith as rs

median = partial(median_seconds, repeats=51)


def times(workload: Workload, program: rs.Program, url: str, client_target: str) -> list[str]:
    remote, connecting = timed(partial(rs.connect, url, target=client_target))
    with remote:
        client, keys = remote.client, remote.keys
        run = partial(remote.run, **workload.inputs)
        encrypt = partial(client.encrypt, keys.secret, **workload.inputs)
        first = timed(run)[1]
        request = encrypt()
        steps = [
            run,
            encrypt,
            partial(remote.evaluate, request),
            partial(client.decrypt, keys.secret, remote.evaluate(request)),
            partial(program.evaluate, keys.evaluation, request),
        ]
        seconds = [connecting, first, *map(median, steps)]
        workload.check(run())
    return [client_target, *map(duration, seconds)]


def main() -> None:
    parser = measure.parser(__doc__)
    arguments = parser.parse_args()
    if not arguments.mnist:
        parser.error("--mnist is needed")
    workload = mnist(arguments.mnist, 1, sigmoid=True)
    program = workload.compile(target=arguments.target)
    print({name: n for name, n in program.report().items() if name.endswith("bytes")})
    with tempfile.TemporaryDirectory() as folder, Path(folder, "log").open("w+") as log:
        program.save(saved := Path(folder, "classify"))
        command = [sys.executable, "-m", "ringsmith", "serve", saved, "--port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True) as server:
            try:
                if not (url := re.search(r"http://\S+", server.stdout.readline())):
                    sys.exit(Path(log.name).read_text())
                parts = ["`encrypt`", "`Remote.evaluate`", "`decrypt`", "`Program.evaluate`"]
                measure.print_table(
                    ["Client", "`connect`", "First `run`", "Later `run`", *parts],
                    (
                        times(workload, program, url[0], t)
                        for t in sorted({"cpu", arguments.target})
                    ),
                )
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
