"""Time whole processes, for the benchmarks. It needs a Unix system."""

import json
import resource
import subprocess
import sys
import tempfile
import time
from statistics import median


def run_process(arguments: list[str], repeats: int = 1) -> tuple[float, float, str]:
    """Run Python in an empty folder; return the median seconds, the peak MB and the output."""
    # A child's peak memory starts from its parent's, so a small process goes in between.
    command = [sys.executable, __file__, *arguments]
    runs = [json.loads(subprocess.check_output(command)) for _ in range(repeats)]
    return median(run[0] for run in runs), max(run[1] for run in runs), runs[-1][2]


def run_qwitlab(command: str, repeats: int = 1) -> tuple[float, float, str]:
    """Time a qwitlab command, and print the result."""
    seconds, peak, output = run_process(["-m", "qwitlab", *command.split()], repeats)
    print(f"{seconds:7.2f} s {peak:5.0f} MB  qwitlab {command}", flush=True)
    return seconds, peak, output


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        output = subprocess.check_output([sys.executable, *sys.argv[1:]], cwd=folder, text=True)
        seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    print(json.dumps([seconds, peak / (2**20 if sys.platform == "darwin" else 2**10), output]))
