"""The speed and memory of the estimators and of a channel's step, beside their peers."""

import json
import statistics
import subprocess
from collections import defaultdict
from typing import Any

from harness import BUILD, table

SIZES = (3, 5, 9, 17, 32)


def timings(pattern: str) -> dict[str, dict[str, float]]:
    """The medians of five interleaved runs, by benchmark name."""
    command = [
        str(BUILD / "tests/bench/bench_estimators"),
        f"--benchmark_filter={pattern}",
        "--benchmark_min_time=0.1",
        "--benchmark_repetitions=5",
        "--benchmark_enable_random_interleaving=true",
        "--benchmark_format=json",
    ]
    runs: dict[str, list[Any]] = defaultdict(list)
    for run in json.loads(subprocess.check_output(command))["benchmarks"]:
        if run["run_type"] == "iteration":
            runs[run["run_name"]].append(run)
    return {
        name: {key: statistics.median(r.get(key, 0.0) for r in each) for key in ("cpu_time", "KiB")}
        for name, each in runs.items()
    }


def measure_updates() -> None:
    found = timings("^(dlib|textbook|exponential|auto)/")
    rows = []
    for n in SIZES:
        dlib, textbook, single, bank = (
            found[f"{name}/{n}"]["cpu_time"] for name in ("dlib", "textbook", "exponential", "auto")
        )
        ratios = [dlib / single, textbook / single, dlib / bank]
        rows.append([n, dlib, textbook, single, bank, *ratios])
    table(
        "One predict-and-update, ns",
        ["coefficients", "dlib::rls", "textbook", "exponential", "auto"]
        + ["dlib / exponential", "textbook / exponential", "dlib / auto"],
        rows,
    )


def measure_channels() -> None:
    found = timings("^channel ")
    names = sorted({name.split("/")[0] for name in found})
    table(
        "A channel's whole step, with one input and with five",
        ["method", "ns", "KiB", "ns, five", "KiB, five"],
        [
            [name.removeprefix("channel ")]
            + [found[f"{name}/{inputs}"][key] for inputs in (1, 5) for key in ("cpu_time", "KiB")]
            for name in names
        ],
    )
