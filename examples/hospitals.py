"""Three hospitals pool their patients for a mean, a variance and a linear regression.

Each encrypts its own rows with the analyst's public key. The server learns only how many there are,
and the analyst decrypts only totals.
"""

import argparse

import numpy as np

import ringsmith as rs


# Age in decades, body mass index in tens, and systolic pressure in hundreds of mmHg.
@rs.circuit(x=rs.real([1.8, 1.5], [9, 4.5], shape=(None, 2)), y=rs.real(0.8, 2.2, shape=(None,)))
def study(x, y):
    design = np.column_stack([np.ones_like(y), x])
    return {"mean": y.mean(), "variance": y.var(ddof=1), "xx": design.T @ design, "xy": y @ design}


def patients(count: int, seed: int) -> dict[str, np.ndarray]:
    rng = np.random.default_rng(seed)
    x = rng.uniform([1.8, 1.5], [9, 4.5], (count, 2))
    return {"x": x, "y": np.clip(0.85 + x @ [0.05, 0.08] + rng.normal(0, 0.08, count), 0.8, 2.2)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", default="auto", choices=["auto", "cpu", "cuda"])
    program = study.compile(
        tolerance={"mean": 1e-5, "variance": 1e-5},
        max_rows=1_000_000,
        target=parser.parse_args().target,
    )
    keys = program.client.keygen()

    hospitals = [patients(count, seed) for seed, count in enumerate([120, 9_500, 2_047])]
    ciphertexts = [program.client.encrypt(keys.public, **rows) for rows in hospitals]
    totals = program.client.decrypt(keys.secret, program.evaluate(keys.evaluation, *ciphertexts))
    coefficients = np.linalg.solve(totals["xx"], totals["xy"])
    print(f"{totals['xx'][0, 0]:.0f} patients")
    print(f"mean {totals['mean']:.4f}, variance {totals['variance']:.4f}")
    print(f"intercept and slopes {coefficients.round(4)}")

    x, y = (np.concatenate([rows[name] for rows in hospitals]) for name in "xy")
    expected = np.linalg.lstsq(np.column_stack([np.ones_like(y), x]), y)[0]
    np.testing.assert_allclose(totals["mean"], y.mean(), rtol=0, atol=1e-5)
    np.testing.assert_allclose(totals["variance"], y.var(ddof=1), rtol=0, atol=1e-5)
    np.testing.assert_allclose(coefficients, expected, rtol=0, atol=1e-4)


if __name__ == "__main__":
    main()
