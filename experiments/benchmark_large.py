"""Large GHZ states: speed beside Aer's stabiliser method, fidelity beside Qiskit's layout.

Usage: python experiments/benchmark_large.py [SIZE ...]

Placing Qiskit's circuit under our noise model needs some of qwitlab's inner functions.
"""

import sys
import time

from qiskit import QuantumCircuit, transpile
from qiskit_aer import AerSimulator
from qiskit_aer.noise import NoiseModel, ReadoutError, depolarizing_error
from qiskit_ibm_runtime.fake_provider import FakeBoston
from timing import run_qwitlab

import qwitlab
from qwitlab.circuits.lowering import on_qubits
from qwitlab.circuits.placement import translate
from qwitlab.workflows.requests import Request
from qwitlab.workflows.running import run

SHOTS = 100_000
SIZES = [int(size) for size in sys.argv[1:]] or range(10, 101, 10)


def chain(num_qubits: int) -> QuantumCircuit:
    circuit = QuantumCircuit(num_qubits)
    circuit.h(0)
    circuit.cx(range(num_qubits - 1), range(1, num_qubits))
    circuit.measure_all()
    return circuit


def against_aer(aer_shots: int = 1000) -> None:
    noise = NoiseModel()
    noise.add_all_qubit_quantum_error(depolarizing_error(0.002, 2), "cx")
    noise.add_all_qubit_readout_error(ReadoutError([[0.995, 0.005], [0.005, 0.995]]))
    start = time.perf_counter()
    AerSimulator(method="stabilizer", noise_model=noise).run(chain(100), shots=aer_shots).result()
    stock = (time.perf_counter() - start) / aer_shots
    print(f"Aer's stabiliser method, sampling alone: {1e6 * stock:,.0f} µs a shot")
    for kind in ("2setting", "sampled", "fidelity"):
        options = f"--witness ghz100_{kind} --backend fake_boston --shots {SHOTS}"
        seconds = run_qwitlab(f"measure {options}", 3)[0]
        print(f"  {1e6 * seconds / SHOTS:.1f} µs a shot: {stock * SHOTS / seconds:.0f}x")
    for family in ("ghz", "cluster", "w"):
        output = run_qwitlab(f"scan --family {family} --backend fake_boston --seed 1")[2]
        print("  " + next(line for line in output.splitlines() if line.startswith("Largest")))


def level_3_fidelity(num_qubits: int, backend: FakeBoston) -> float:
    routed = transpile(chain(num_qubits), backend, optimization_level=3, seed_transpiler=1)
    ends = {
        op.clbits[0]: routed.find_bit(op.qubits[0]).index
        for op in routed.get_instructions("measure")
    }
    routed.remove_final_measurements()
    gates = (op for op in routed.data if op.name != "barrier")
    layout = sorted({routed.find_bit(qubit).index for op in gates for qubit in op.qubits})

    def plan(options):
        witness = qwitlab.load_witness(f"ghz{num_qubits}_fidelity")
        planner = options.planner("measure", num_qubits)
        measured = [layout.index(qubit) for qubit in ends.values()]
        placed = translate(
            on_qubits(routed, layout), layout, measured, planner.target, idle_delays=True
        )
        circuit = planner.add_circuit("state", placed)
        procedure = planner.add_procedure(witness, witness.target, circuit, SHOTS)
        planner.add_batch(planner.trial(witness.target, "target", procedure, circuit))
        return planner

    given = {"backend": "fake_boston", "alpha": 0.001, "seed": 1, "out": None, "save": False}
    return run(Request.of(plan, given), qwitlab.Measurement).fidelity.value


def against_level_3() -> None:
    backend = FakeBoston()
    print("| Qubits | Level 3 | qwitlab | With up to 4 checks | Kept |")
    for size in SIZES:
        plain, checked = (
            qwitlab.scan("ghz", backend, sizes=[size], shots=SHOTS, checks=k, seed=1, save=False)
            for k in (0, 4)
        )
        theirs, ours, best = level_3_fidelity(size, backend), plain.points[0], checked.points[0]
        figures = (theirs, ours.fidelity.value, best.fidelity.value, best.kept or 1)
        print(f"| {size} | " + " | ".join(f"{figure:.3f}" for figure in figures) + " |", flush=True)


if __name__ == "__main__":
    against_level_3()
    against_aer()
