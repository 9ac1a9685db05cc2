"""Channels with no configuration at all: their errors, and what their structure search costs."""

import csv
import json
import math
import statistics
import subprocess
from typing import Any

from harness import BUILD, geometric_mean, reference, reference_tool, replay, table

SEEDS = 3


def record_row(plant: Any) -> list[Any]:
    with reference(f"data/plants/{plant['name']}.csv").open(newline="") as file:
        header, *rows = csv.reader(file)
    inputs = [f"--input={name}" for name in plant["all_inputs"]]
    summary, replies = replay(header, rows, "--output", plant["output"], *inputs)
    y = [float(row[header.index(plant["output"])]) for row in rows]
    scored = list(zip(y, replies))[len(y) // 4:]
    errors = [value - float(reply["pred"]) for value, reply in scored]
    nrmse = math.hypot(*errors) / math.sqrt(len(errors)) / statistics.pstdev(y)
    covered = [abs(e) <= float(reply["spread"]) for e, (_, reply) in zip(errors, scored)]
    ratio = nrmse / plant["hindsight"]["nrmse"]
    return [plant["name"], ratio, statistics.mean(covered), len(summary["coefficients"])]


def measure_records() -> None:
    catalog = json.loads(reference("data/plants/catalog.json").read_text())
    rows = [record_row(plant) for plant in catalog]
    table(
        "No configuration, against the structure and forgetting chosen in hindsight",
        ["record", "error ratio", "coverage", "coefficients"],
        [*rows, ["geometric mean", geometric_mean([row[1] for row in rows]), "", ""]],
    )


def drift_ratio(name: str, seed: int) -> float:
    drift = reference_tool("drift")
    rows = drift.scenario(name, seed)
    _, replies = replay(["u", "y", "clean"], rows, "--output", "y", "--input", "u")
    predictions = [float(reply["pred"] or 0) for reply in replies]
    return float(drift.excess_error(rows, predictions) / drift.hindsight(rows)[0])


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
