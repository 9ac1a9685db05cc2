"""What `identify` finds on simulated plants whose truth is known, and how long it takes."""

import csv
import math
import random
import resource
import statistics
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from harness import adaptd_json, table

PLANTS = 100
KILN = {"gain": 5.0, "time constant": 600.0, "dead time": 90.0}
KILN_SEEDS = 10


def two_level(rng: random.Random, samples: int, hold: int) -> list[float]:
    levels = [rng.choice((-1.0, 1.0)) for _ in range(samples // hold + 1)]
    return [levels[t // hold] for t in range(samples)]


def through_lags(signal: Sequence[float], lags: Sequence[float], delay: int) -> list[float]:
    """The signal after a delay and a chain of lags, each of gain 1."""
    values = [0.0] * delay + list(signal[: len(signal) - delay])
    for lag in lags:
        pole, state = math.exp(-1 / lag), 0.0
        for t, value in enumerate(values):
            state = values[t] = pole * state + (1 - pole) * value
    return values


def with_noise(rng: random.Random, clean: Sequence[float], share: float) -> list[float]:
    deviation = share * statistics.pstdev(clean)
    return [value + rng.gauss(0, deviation) for value in clean]


def identify(y: Sequence[float], *inputs: Sequence[float]) -> Any:
    names = [f"u{i + 1}" for i in range(len(inputs))]
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log.csv")
        with log.open("w", newline="") as file:
            csv.writer(file).writerows([["y", *names], *zip(y, *inputs)])
        return adaptd_json("identify", log, "--output", "y", *(f"--input={n}" for n in names))


def random_plant(seed: int) -> tuple[bool, bool, float]:
    """Whether the delay is exact and the idle input dropped, and the gain's relative error."""
    rng = random.Random(seed)
    lags = [rng.uniform(2, 20) for _ in range(rng.randint(1, 3))]
    gain, nk = rng.choice((-1, 1)) * rng.uniform(0.5, 5), 1 + rng.randint(0, 30)
    u, idle = two_level(rng, 2000, 5), two_level(rng, 2000, 5)

    # Noise that enters with the input is white noise in the plant's equation.
    drive = [gain * value for value in through_lags(u, [], nk)]
    found = identify(through_lags(with_noise(rng, drive, 0.5), lags, 0), u, idle)
    structure = found["structure"]
    exact = found["decimate"] == 1 and structure["nb"][0] > 0 and structure["nk"][0] == nk

    sensed = identify(with_noise(rng, through_lags(drive, lags, 0), 0.1), u, idle)
    return exact, structure["nb"][1] == 0, abs((sensed["gain"]["u1"]["value"] or 0) / gain - 1)


def measure_random_plants() -> None:
    results = [random_plant(seed) for seed in range(PLANTS)]
    errors = [error for _, _, error in results]
    table(
        f"identify on {PLANTS} random plants with an idle second input",
        ["measure", "result"],
        [
            ["equation noise: exact delay, input dropped", sum(a and b for a, b, _ in results)],
            ["sensor noise: gain within 5 %", sum(error < 0.05 for error in errors)],
            ["sensor noise: median error of the gain, %", 100 * statistics.median(errors)],
        ],
    )


def kiln(seed: int, samples: int, hold: int, noise: float) -> Any:
    rng = random.Random(seed)
    u = two_level(rng, samples, hold)
    heat = through_lags(u, [KILN["time constant"]], 1 + int(KILN["dead time"]))
    return identify(with_noise(rng, [800 + KILN["gain"] * value for value in heat], noise), u)


def kiln_errors(found: Any) -> list[float]:
    dynamics = found["dynamics"]["u1"]
    lag = (dynamics["time_constants"] or [0])[0]
    values = [found["gain"]["u1"]["value"], lag, dynamics["dead_time"]]
    return [100 * abs((value or 0) / true - 1) for value, true in zip(values, KILN.values())]


def measure_kiln() -> None:
    rows = []
    for hold in (30, 300, 1500):
        for noise in (0.0, 0.01, 0.1):
            runs = [kiln(seed, 20_000, hold, noise) for seed in range(KILN_SEEDS)]
            errors = [kiln_errors(found) for found in runs]
            within = sum(max(each) < 10 for each in errors)
            decimate = statistics.median_low(found["decimate"] for found in runs)
            rows.append([hold, noise, decimate, *map(max, zip(*errors)), within])
    table(
        f"identify on a kiln, 20,000 samples: the worst error of {KILN_SEEDS} seeds in %",
        ["input held for", "sensor noise", "decimate", *KILN, "all within 10 %"],
        rows,
    )


def processor_time() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure_time() -> None:
    rows = []
    for inputs in (1, 5):
        for samples in (10_000, 100_000, 1_000_000):
            rng = random.Random(0)
            signals = [two_level(rng, samples, 5) for _ in range(inputs)]
            y = with_noise(rng, through_lags(signals[0], [10, 4], 12), 0.1)
            before = processor_time()
            identify(y, *signals)
            spent = processor_time() - before
            rows.append([inputs, samples, spent, 1e6 * spent / samples])
    table("identify's processor time", ["inputs", "rows", "seconds", "µs a row"], rows)
