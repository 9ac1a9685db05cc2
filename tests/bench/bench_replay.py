"""The speed and memory of `replay`, beside libcsv splitting the same log and doing nothing else."""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from harness import ADAPTD, BUILD, table

SIZES = (1_000_000, 10_000_000)
ROUNDS = 3
SIGNALS = ["--output", "y", "--input", "steam", "--input", "flow"]
EXPONENTIAL = ["--method", "exponential", "--na", "1", "--nb", "1", "--nk", "1,4"]


def timed(*command: object) -> tuple[float, float, float]:
    """Seconds by the clock, seconds of CPU, and the peak memory in MiB."""
    start = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def against_libcsv(log: Path, rows: int, flags: Sequence[str]) -> list[float]:
    rounds = []
    for _ in range(ROUNDS):
        floor_clock, floor_cpu, _ = timed(BUILD / "tests/bench/bench_csv_split", log)
        clock, cpu, memory = timed(ADAPTD, "replay", log, *SIGNALS, *flags)
        rounds.append((rows / clock / 1e6, floor_clock / clock, floor_cpu / cpu, memory))
    return [statistics.median(figures) for figures in zip(*rounds)]


def measure_replay() -> None:
    cases: list[tuple[str, list[str], Sequence[int]]] = [
        ("exponential", EXPONENTIAL, SIZES),
        ("exponential, --out", [*EXPONENTIAL, "--out", os.devnull], SIZES[:1]),
        ("no settings", [], SIZES[:1]),
    ]
    results = []
    with tempfile.TemporaryDirectory() as folder:
        for rows in SIZES:
            with Path(folder, f"{rows}.csv").open("wb") as file:
                subprocess.run([ADAPTD, "simulate", "exchanger", "--samples", str(rows)],
                               stdout=file, check=True)
        for name, flags, sizes in cases:
            for rows in sizes:
                figures = against_libcsv(Path(folder, f"{rows}.csv"), rows, flags)
                results.append([name, rows, *figures])
    table("Replay of a log of three columns",
          ["settings", "rows", "million rows/s", "of libcsv's speed", "the same by CPU time",
           "peak MiB"], results)
