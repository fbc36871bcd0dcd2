"""Time whole processes, for the benchmarks. It needs a Unix system."""

import os
import subprocess
import sys
import tempfile
import time
from statistics import median


def run_process(arguments: list[str], repeats: int = 1) -> tuple[float, float, str]:
    """Run Python in an empty folder; return the median seconds, the peak MB and the output."""
    seconds, peak = [], 0.0
    for _ in range(repeats):
        with tempfile.TemporaryDirectory() as folder:
            start = time.perf_counter()
            command = [sys.executable, *arguments]
            process = subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True)
            output = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
            seconds.append(time.perf_counter() - start)
        if status:
            raise SystemExit(f"{arguments} failed")
        peak = max(peak, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))
    return median(seconds), peak, output


def run_qwitlab(command: str, repeats: int = 1) -> tuple[float, float, str]:
    """Time a qwitlab command, and print the result."""
    seconds, peak, output = run_process(["-m", "qwitlab", *command.split()], repeats)
    print(f"{seconds:7.2f} s {peak:5.0f} MB  qwitlab {command}", flush=True)
    return seconds, peak, output
