"""Channels with no configuration at all: their errors, and what their structure search costs."""

import csv
import subprocess

from harness import BUILD, geometric_mean, reference_tool, replay, table
from records import SEEDS, catalog, drift_scenario, predictions, record_score


def measure_records() -> None:
    scores = {plant["name"]: record_score(plant, plant["all_inputs"]) for plant in catalog()}
    rows = [[name, each.ratio, *each.coverage, each.coefficients] for name, each in scores.items()]
    mean = geometric_mean([each.ratio for each in scores.values()])
    table(
        "No configuration, against the structure and forgetting chosen in hindsight",
        ["record", "error ratio", "in spread", "in lo to hi", "coefficients"],
        [*rows, ["geometric mean", mean, "", "", ""]],
    )


def drift_ratio(name: str, seed: int) -> float:
    rows, hindsight = drift_scenario(name, seed)
    _, replies = replay(["u", "y", "clean"], rows, "--output", "y", "--input", "u")
    return float(reference_tool("drift").excess_error(rows, predictions(replies)) / hindsight)


def measure_drift() -> None:
    names = reference_tool("drift").SCENARIOS
    ratios = [geometric_mean([drift_ratio(name, seed) for seed in range(SEEDS)]) for name in names]
    table(
        "No configuration, against the true structure with the best factor in hindsight",
        ["scenario", "excess error ratio"],
        [*zip(names, ratios), ["geometric mean", geometric_mean(ratios)]],
    )


def measure_cost() -> None:
    program = BUILD / "tests/bench/bench_search"
    lines = subprocess.run([program], check=True, stdout=subprocess.PIPE, text=True).stdout
    header, *rows = csv.reader(lines.splitlines())
    table("The structure search of a live channel", header, rows)
