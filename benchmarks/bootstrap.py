"""Times bare bootstraps, and holds their errors against their bounds.

Each is tried on equal, alternating, single-spike and random slots, which reach the ends of their
range. The errors include those of encrypting the slots and of bringing them down to level 0.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from measure import ON_CARD, duration, parser, print_table, rng

import ringsmith as rs
from ringsmith._compiler import run_compiler
from ringsmith._options import module_options

KINDS = ("equal", "alternating", "spike", "random")
LEVEL_BITS = 40


class Bare(NamedTuple):
    slots: int
    is_complex: bool
    bits: int
    """Of precision, for slots of magnitude 1."""
    levels: int

    def compile(self, target: str, **options: Any) -> rs.Program:
        shape = (self.slots,)
        own = rs.complex(1, shape=shape) if self.is_complex else rs.real(-1, 1, shape=shape)
        circuit = rs.circuit(x=own)(lambda x: x)
        chosen = module_options(**options) | {"bare_levels": self.levels}
        module, functions = circuit._trace(chosen, 2.0**-self.bits)
        return rs.Program(run_compiler(module, functions, None, {}), target)

    def inputs(self, kind: str) -> np.ndarray:
        positions = np.arange(self.slots)
        if kind == "random" and self.is_complex:
            return np.exp(2j * np.pi * rng.random(self.slots)) * np.sqrt(rng.random(self.slots))
        return {
            "equal": np.ones(self.slots),
            "alternating": (-1.0) ** positions,
            "spike": (positions == self.slots // 3).astype(float),
            "random": rng.uniform(-1, 1, self.slots),
        }[kind]

    def error_bits(self, program: rs.Program) -> dict[str, float]:
        """log2 of the largest error on each kind of input, and of the bound."""
        client = program.client
        keys = client.keygen()
        errors = {}
        for kind in KINDS:
            x = self.inputs(kind)
            result = program.evaluate(keys.evaluation, client.encrypt(keys.public, x=x))
            errors[kind] = math.log2(np.abs(client.decrypt(keys.secret, result) - x).max())
        return errors | {"bound": max(line["error_bits"] for line in program._explanation["lines"])}


ROWS = {
    "complex": Bare(32768, True, 14, 12),
    "real": Bare(32768, False, 14, 12),
    "precise": Bare(32768, True, 19, 9),
    "iterated": Bare(32768, False, 30, 9),
    "sparse": Bare(64, False, 14, 12),
}


def cells(bare: Bare, target: str) -> list[object]:
    program = bare.compile(target, parameters=rs.Parameters(ring_degree=2**16), **ON_CARD)
    errors = bare.error_bits(program)
    assert max(errors[kind] for kind in KINDS) <= errors["bound"] <= -bare.bits
    report = program.report()
    return [
        f"{bare.slots:,} {'complex' if bare.is_complex else 'real'}",
        bare.levels * LEVEL_BITS,
        report["log_qp"],
        f"{report['key_file_bytes'] / 1e9:.1f} GB",
        *(f"{bits:.1f}" for bits in errors.values()),
        duration(program.benchmark(20 if target == "cuda" else 1)["evaluate_seconds"]),
    ]


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--rows", nargs="+", choices=ROWS, default=ROWS)
    arguments = options.parse_args()
    print_table(
        ["Slots", "Bits left", "log QP", "Keys", *map(str.capitalize, KINDS), "Bound", "Time"],
        (cells(ROWS[name], arguments.target) for name in arguments.rows),
    )


if __name__ == "__main__":
    main()
