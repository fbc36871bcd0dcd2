"""Measure the accuracy and the CPU time of the Schmidt functions.

    OPENBLAS_NUM_THREADS=1 python experiments/tensornet_benchmark.py FOLDER

FOLDER holds IDX files, whose first 1,280 training images of class 3 are the timed sum.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial, reduce
from statistics import median
from timeit import repeat

import numpy as np

from qwitlab import tensornet
from qwitlab.tensornet import largest_schmidt_weight, schmidt_values

TERMS = 1280


def seconds(work: Callable[[], object]) -> float:
    return median(repeat(work, timer=time.process_time, repeat=3, number=1))


def dense_error(rng: np.random.Generator) -> float:
    """Compare a random complex sum, whose terms are dependent half the time, with a dense SVD."""
    terms, qubits = rng.integers(2, 60), rng.integers(2, 19)
    states = rng.normal(size=(terms, qubits, 2, 2)) @ [1, 1j]
    if rng.random() < 0.5:
        states[:, 2:-2] = states[0, 2:-2]
    size = rng.integers(1, qubits)
    vector = sum(reduce(np.kron, term) for term in states)
    expected = np.linalg.svd(vector.reshape(2**size, -1), compute_uv=False) / np.linalg.norm(vector)
    values = schmidt_values(states, range(size))
    return np.abs(values - expected[: len(values)]).max()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder")
    images, labels = tensornet.load_idx(parser.parse_args().folder)
    rng = np.random.default_rng(0)
    print(f"Largest error in 200 random cases: {max(dense_error(rng) for _ in range(200)):.1e}")
    print(f"W100 across one qubit: {schmidt_values(tensornet.w_terms(100), [0])[0] ** 2:.16f}")
    for name, states, exact in [
        ("GHZ200", tensornet.ghz_terms(200), 0.5),
        ("W200", tensornet.w_terms(200), 199 / 200),
    ]:
        bound = partial(largest_schmidt_weight, states)
        print(f"Bound for {name}: {bound() - exact:.1e} above the truth, in {seconds(bound):.2f} s")

    encoded = tensornet.encode_images(images[labels == 3][:TERMS])
    real, random = rng.normal(size=encoded.shape), rng.normal(size=(*encoded.shape, 2)) @ [1, 1j]
    for name, states in [("images", encoded), ("random real", real), ("random complex", random)]:
        square = rng.normal(size=(TERMS, TERMS, 2)) @ [1, 1j if np.iscomplexobj(states) else 0]
        ours = seconds(partial(schmidt_values, states, range(states.shape[1] // 2)))
        dense = seconds(partial(np.linalg.eigh, square + square.conj().T))
        print(f"{states.shape} {name}: {ours:.2f} s, eigh {dense:.2f} s, ratio {ours / dense:.1f}")
