"""The estimators for bounded noise on the plant of Pavelková and Kárný, through a channel."""

import csv
import subprocess
from statistics import median

from harness import BUILD, table

Columns = dict[str, list[float]]

HALF_WIDTH = 0.05
SEEDS = 100
LEAST_SQUARES: dict[str, object] = {"method": "exponential", "lambda": 1}
EXPONENTIAL: dict[str, object] = {"method": "exponential", "lambda": 0.99}
INPUTS = {"random": 0, "square wave": 100}  # by their period


def output(command: str, settings: dict[str, object]) -> str:
    words = [f"{key}={value}" for key, value in settings.items()]
    program = BUILD / "tests/bench/bench_uniform"
    return subprocess.check_output([str(program), command, *words], text=True)


def columns(text: str) -> Columns:
    header, *rows = csv.reader(text.splitlines())
    return {name: [float(row[i]) for row in rows] for i, name in enumerate(header)}


def runs(**settings: object) -> Columns:
    """One value of each figure for each seed."""
    return columns(output("accuracy", {"seeds": SEEDS, **settings}))


def error(**settings: object) -> float:
    """The median of the largest coefficient error."""
    return median(runs(**settings)["error"])


def measure_accuracy() -> None:
    rows = []
    for name, period in INPUTS.items():
        for samples in (1000, 10_000, 100_000):
            case = {"period": period, "samples": samples}
            exact = runs(**case)
            ours, usual = median(exact["error"]), error(**case, **LEAST_SQUARES)
            off = median(abs(noise / HALF_WIDTH - 1) for noise in exact["noise"])
            rows.append([name, samples, ours, usual, usual / ours, f"{off:.4%}"])
    header = ["input", "samples", "uniform", "least squares", "ratio", "half-width off by"]
    table("Largest coefficient error", header, rows)


def measure_bounds() -> None:
    bounds: list[dict[str, object]] = [{"bound": HALF_WIDTH}, {}]
    rows = []
    for name, period in INPUTS.items():
        for bound in bounds:
            found = runs(period=period, samples=10_000, **bound)
            inside = f"{sum(found['inside']):.0f} of {SEEDS}"
            ratio = median(found["width"]) / median(found["error"])
            rows.append([name, "given" if bound else "estimated", inside, ratio])
    header = ["input", "half-width", "truth inside", "widest bounds / largest error"]
    table("Bounds after 10,000 samples", header, rows)


def measure_spikes() -> None:
    rows = []
    for rate, least, most in ((0, 0, 0), (0.001, 3, 50), (0.001, 1.3, 1.3), (0.01, 1.3, 3)):
        case = {"spikes": rate, "least": least, "most": most}
        ours, usual = error(**case), error(**case, **LEAST_SQUARES)
        rows.append([f"{rate:.1%}", f"{least} to {most}", ours, usual])
    header = ["spikes", "half-widths", "uniform", "least squares"]
    table("Largest coefficient error after 100,000 samples with spikes", header, rows)


def measure_changes() -> None:
    rows = []
    for name, period in INPUTS.items():
        for gain in (2, 1.1, 1.02):
            case = {"period": period, "samples": 10_500, "step_at": 10_000, "gain": gain}
            rows.append([name, gain, error(**case), error(**case, **EXPONENTIAL)])
    header = ["input", "new gain", "uniform", "exponential 0.99"]
    table("Largest coefficient error 500 samples after a step of the gain", header, rows)


def measure_drift() -> None:
    methods: list[dict[str, object]] = [{}, {"window": 500}, EXPONENTIAL]
    rows = [
        [drift, *(error(samples=20_250, drift=drift, **method) for method in methods)]
        for drift in (1e-7, 1e-6, 1e-5)
    ]
    header = ["gain's drift for each sample", "uniform", "window 500", "exponential 0.99"]
    table("Largest coefficient error of a drifting plant", header, rows)


def measure_other_noise() -> None:
    cases: dict[str, dict[str, object]] = {
        "Gaussian cut at 2 deviations": {"noise": "truncated"},
        "triangular": {"noise": "triangular"},
        "Gaussian": {"noise": "gaussian"},
        "Gaussian, output rounded to 0.1": {"noise": "gaussian", "quantum": 0.1},
        "none, output rounded to 0.1": {"noise": "none", "quantum": 0.1},
        "none, rounded, square wave": {"noise": "none", "quantum": 0.1, "period": 100},
    }
    rows = []
    for name, case in cases.items():
        found, usual = runs(seeds=20, **case), error(seeds=20, **case, **LEAST_SQUARES)
        ours = median(found["error"])
        coverage, inside = median(found["coverage"]), f"{sum(found['inside']):.0f} of 20"
        rows.append([name, ours, usual, usual / ours, coverage, inside])
    header = ["noise", "uniform", "least squares", "ratio", "coverage", "truth inside"]
    table("Largest coefficient error after 100,000 samples of other noise", header, rows)


def measure_rotation() -> None:
    methods: dict[str, dict[str, object]] = {
        "uniform-rotation, prior 25": {"method": "uniform-rotation", "prior": 25},
        "uniform-rotation": {"method": "uniform-rotation"},
        "least squares": LEAST_SQUARES,
        "uniform": {},
    }
    rows = []
    for name, method in methods.items():
        found = runs(seeds=20, **method)
        rows.append([name, *(median(found[key]) for key in ("error", "noise", "coverage"))])
    table("After 100,000 samples", ["method", "largest error", "noise", "coverage"], rows)

    names = ["theta_1", "theta_2", "theta_3", "theta_4", "r"]
    rows = []
    for factor in (1, 0.99999, 0.9999, 0.999):
        last = columns(output("example", {"forget": factor, "every": 100_000}))
        rows.append([str(factor), *(last[name][0] for name in names)])
    table("The rotations with forgetting, which widens l and u", ["factor", *names], rows)


def measure_speed() -> None:
    rows = []
    for size, samples in ((5, 400_000), (9, 400_000), (16, 400_000), (64, 100_000)):
        case: dict[str, object] = {"size": size, "samples": samples}
        ours, usual = columns(output("speed", case)), columns(output("speed", case | EXPONENTIAL))
        row: list[object] = [size]
        for level in ("estimator", "channel"):
            row += [ours[level][0], usual[level][0], ours[level][0] / usual[level][0]]
        rows.append([*row, ours["slowest"][0] / 1000])
    header = ["coefficients", "uniform", "exponential", "ratio"]
    header += ["in a channel", "exponential", "ratio", "slowest sample, µs"]
    table("Nanoseconds to predict and learn, in the second half of a run", header, rows)
