"""Time `measure` and `audit` beside stock Qiskit and plain CVXPY."""

import json
import tempfile
import time
from itertools import combinations

import cvxpy as cp
import numpy as np
from qiskit import qasm2
from qiskit.quantum_info import SparsePauliOp, random_hermitian
from timing import run_process, run_qwitlab

import qwitlab

SHOTS = 22_000
STOCK = """
import json, sys
from qiskit import qasm2, transpile
from qiskit.primitives import BackendEstimatorV2
from qiskit.quantum_info import SparsePauliOp
from qiskit_ibm_runtime.fake_provider import FakeTorino

terms, program, shots = json.loads(sys.argv[1])
backend, witness = FakeTorino(), SparsePauliOp.from_list(terms)
circuit = transpile(qasm2.loads(program), backend)
groups = len(witness.group_commuting(qubit_wise=True))
pub = (circuit, witness.apply_layout(circuit.layout))
result = BackendEstimatorV2(backend=backend).run([pub], precision=(groups / shots) ** 0.5).result()
print(result[0].data.evs)
"""


def against_stock_qiskit() -> None:
    witness = qwitlab.load_witness("w4_28")
    terms = [(label, value.real) for label, value in witness.operator.to_list()]
    job = json.dumps([terms, qasm2.dumps(witness.target.circuit), SHOTS])
    stock, peak, _ = run_process(["-c", STOCK, job], 3)
    print(f"{stock:7.2f} s {peak:5.0f} MB  BackendEstimatorV2 on FakeTorino")
    ours = run_qwitlab(f"measure --witness w4_28 --backend fake_torino --shots {SHOTS}", 5)[0]
    print(f"  {stock / ours:.1f} times as fast")
    floor = run_process(["-c", "import qiskit_aer"], 5)[0]
    print(f"{floor:7.2f} s           import qiskit_aer")
    run_qwitlab("measure --witness w4_28 --backend aer_noisy", 5)


def plain_biseparable_bound(matrix: np.ndarray, n: int) -> float:
    bounds = []
    for cut in (c for k in range(1, n) for c in combinations(range(n - 1), k)):
        bound, transposed = cp.Variable(), cp.Variable(matrix.shape, hermitian=True)
        constraints = [transposed >> 0]
        for axis in cut:
            transposed = cp.partial_transpose(transposed, [2] * n, axis)
        constraints.append(matrix - bound * np.eye(2**n) - transposed >> 0)
        bounds.append(cp.Problem(cp.Maximize(bound), constraints).solve(cp.SCS, eps=1e-6))
    return min(bounds)


def against_plain_cvxpy() -> None:
    for n in (4, 5, 6):
        matrix = random_hermitian(2**n, seed=n).data / 2 ** (n / 2)
        start = time.perf_counter()
        report = qwitlab.audit(SparsePauliOp.from_operator(matrix))
        ours = time.perf_counter() - start
        bracket = report.bounds.biseparable
        print(f"{ours:7.2f} s  audit of a random {n}-qubit witness, both classes from both sides")
        print(f"           proven {bracket.proven:.6f}, attained {bracket.attained:.6f}")
        if n < 6:
            start = time.perf_counter()
            bound = plain_biseparable_bound(matrix, n)
            print(f"{time.perf_counter() - start:7.2f} s  CVXPY, biseparable only: {bound:.6f}")


def other_commands() -> None:
    run_qwitlab("--help", 5)
    run_qwitlab("audit w5_180", 3)
    run_qwitlab("measure --witness w5_180 --backend fake_kingston --shots 1000000000", 3)
    run_qwitlab("measure --witness ghz10_fidelity --backend fake_boston", 3)
    with tempfile.TemporaryDirectory() as folder:
        run_qwitlab(f"analyse {qwitlab.measure('w4_28', out=folder).run}", 3)


if __name__ == "__main__":
    against_stock_qiskit()
    against_plain_cvxpy()
    other_commands()
