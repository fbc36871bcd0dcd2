"""Time `analyse --counts` on 32 qubits, beside starting up and calling `json.load`.

The counts are the slowest kind for their size: in a GHZ parity scan nearly every shot has an
outcome of its own. Times are CPU seconds of whole processes, the least of a few runs.
"""

import json
import resource
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

QUBITS = 32
FIDELITY = 0.8
START_AND_LOAD = "import json, sys, qwitlab; qwitlab.analyse; json.load(open(sys.argv[1]))"
FORMS = {
    "bit strings": lambda shots: Counter(f"{shot:0{QUBITS}b}" for shot in shots),
    "0x keys": lambda shots: Counter(map(hex, shots)),
    "per-shot lists": lambda shots: [f"{shot:0{QUBITS}b}" for shot in shots],
}


def sample(angle: float | None, shots: int, rng: np.random.Generator) -> list[int]:
    """Draw a noisy GHZ state's outcomes, along Z or at an angle on the equator."""
    noise = rng.integers(2**QUBITS, size=shots)
    if angle is None:
        ideal = rng.integers(2, size=shots) * (2**QUBITS - 1)
    else:
        odd = rng.random(shots) < (1 - np.cos(QUBITS * angle)) / 2
        ideal = noise ^ (np.bitwise_count(noise) % 2 != odd)
    return np.where(rng.random(shots) < FIDELITY, ideal, noise).tolist()


def write_counts(path: Path, shots: int, form: str) -> None:
    rng, entries = np.random.default_rng(0), []
    for angle in [None, *(np.pi * k / QUBITS for k in range(QUBITS))]:
        direction = [0, 0, 1] if angle is None else [np.cos(angle), np.sin(angle), 0]
        counts = FORMS[form](sample(angle, -(-shots // (QUBITS + 1)), rng))
        entries.append(json.dumps({"setting": [direction] * QUBITS, "counts": counts}))
    path.write_text(f"[{', '.join(entries)}]")


def cpu_seconds(arguments: list[str]) -> tuple[float, str]:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    output = subprocess.check_output([sys.executable, *arguments], text=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, output


def compare(path: Path, shots: int, form: str, repeats: int) -> float:
    write_counts(path, shots, form)
    command = f"-m qwitlab analyse --witness ghz{QUBITS}_fidelity --json --counts".split()
    floors, times = [], []
    for _ in range(repeats):
        floors.append(cpu_seconds(["-c", START_AND_LOAD, str(path)])[0])
        seconds, output = cpu_seconds([*command, str(path)])
        times.append(seconds)
    print(
        f"{shots:>10,} shots, {form:<14} {path.stat().st_size / 1e6:4.0f} MB: "
        f"{min(times):5.2f} s against {min(floors):5.2f} s, {min(times) / min(floors):.2f} times; "
        f"fidelity {0.5 - json.loads(output)['value']:.4f}",
        flush=True,
    )
    return min(times)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "counts.json"
        small = {form: compare(file, 10**6, form, 3) for form in FORMS}
        large = compare(file, 10**7, "bit strings", 1)
    print(f"Ten times the shots take {large / small['bit strings']:.1f} times as long.")
