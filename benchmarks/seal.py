"""Times a product on one CPU thread, beside Microsoft SEAL's. It needs `pip install tenseal`.

Both relinearize, and rescale under CKKS, at N = 2^14 with 378 bits of Q and 60 of P. The two take
turns, so that a busy machine slows both alike.
"""

import os
import statistics
from collections.abc import Callable

import measure
import numpy as np
from measure import Workload, duration
from tenseal import sealapi as seal
from workloads import product

DEGREE = 2**14
PRIME_BITS = [54] * 7 + [60]


def seal_product(workload: Workload) -> Callable[[], None]:
    """SEAL's product of the workload's inputs, which has been decrypted and checked."""
    is_real = workload.options["scheme"] == "ckks"
    parameters = seal.EncryptionParameters(
        seal.SCHEME_TYPE.CKKS if is_real else seal.SCHEME_TYPE.BFV
    )
    parameters.set_poly_modulus_degree(DEGREE)
    parameters.set_coeff_modulus(seal.CoeffModulus.Create(DEGREE, PRIME_BITS))
    if not is_real:
        parameters.set_plain_modulus(65537)
    context = seal.SEALContext(parameters, True, seal.SEC_LEVEL_TYPE.TC128)
    generator, public, keys = seal.KeyGenerator(context), seal.PublicKey(), seal.RelinKeys()
    generator.create_public_key(public)
    generator.create_relin_keys(keys)
    encoder = seal.CKKSEncoder(context) if is_real else seal.BatchEncoder(context)
    evaluator = seal.Evaluator(context)

    plain = seal.Plaintext()
    x, y, result = (seal.Ciphertext() for _ in range(3))
    for values, ciphertext in zip(workload.inputs.values(), (x, y), strict=True):
        encoder.encode(values.tolist(), *([2.0**54] if is_real else []), plain)
        seal.Encryptor(context, public).encrypt(plain, ciphertext)

    def multiply() -> None:
        evaluator.multiply(x, y, result)
        evaluator.relinearize_inplace(result, keys)
        if is_real:
            evaluator.rescale_to_next_inplace(result)

    multiply()
    seal.Decryptor(context, generator.secret_key()).decrypt(result, plain)
    workload.check(np.array((encoder.decode_double if is_real else encoder.decode_uint64)(plain)))
    return multiply


def compare(scheme: str) -> list[str]:
    workload = product(scheme, 14, 378, 60)
    program, multiply = workload.compile(target="cpu"), seal_product(workload)
    turns = [(workload.seconds(program), measure.median_seconds(multiply)) for _ in range(5)]
    ours, theirs = map(statistics.median, zip(*turns, strict=True))
    return [scheme.upper(), duration(ours), duration(theirs), f"{theirs / ours:.1f}"]


if __name__ == "__main__":
    os.environ["RINGSMITH_THREADS"] = "1"
    measure.print_table(["x*y", "Ringsmith", "SEAL", "Speed-up"], map(compare, ["ckks", "bfv"]))
