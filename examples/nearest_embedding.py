"""The nearest of the server's 10,000 embeddings to a secret one, revealing only its index.

Among unit vectors the nearest has the greatest dot product.
"""

import argparse

import numpy as np

import ringsmith as rs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", default="auto", choices=["auto", "cpu", "cuda"])
    parser.add_argument("--count", type=int, help="10,000 under --target cuda, and else 16")
    arguments = parser.parse_args()
    count = arguments.count or (10_000 if arguments.target == "cuda" else 16)

    rng = np.random.default_rng(0)
    embeddings = rng.normal(size=(count, 32))
    embeddings /= np.linalg.norm(embeddings, axis=1, keepdims=True)

    @rs.circuit(query=rs.real(-1, 1, shape=32))
    def nearest(query):
        return (embeddings @ query).argmax()

    # Neighbours that are nearer to each other than the resolution could not be told apart.
    query = embeddings[rng.integers(count)] + rng.normal(size=32) / 8
    query /= np.linalg.norm(query)
    program = nearest.compile(resolution=0.01, target=arguments.target)
    index = program.run(query=query)
    bootstraps = program.report()["bootstraps"]
    print(f"the nearest of {count:,} is number {index}, by {bootstraps} bootstraps")
    assert index == np.linalg.norm(embeddings - query, axis=1).argmin()


if __name__ == "__main__":
    main()
