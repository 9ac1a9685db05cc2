"""Correct digits on the NIST Statistical Reference Datasets for linear least squares."""

import csv
import json
import math
import re
from typing import Any

from harness import reference, replay, table

MOST_DIGITS = 15.0  # the certified values have no more


def correct_digits(name: str, certified: Any) -> float:
    with reference(f"data/nist/{name}.csv").open(newline="") as file:
        header, *data = csv.reader(file)
    terms = re.findall(r"\*(x\d+)(?:\^(\d+))?", certified["model"])
    rows = [
        [row[0], *(float(row[header.index(x)]) ** int(power or 1) for x, power in terms)]
        for row in data
    ]
    names = [f"term{k}" for k in range(len(terms))]
    offset = "B0" in certified["model"]
    summary, _ = replay(
        ["y", *names],
        rows,
        *("--output=y", *(f"--input={each}" for each in names), "--na=0", "--nb=1", "--nk=0"),
        *("--method=exponential", "--set=estimator.lambda=1"),
        f"--set=model.offset={str(offset).lower()}",
    )
    keys = ["coef_offset"] * offset + [f"coef_{each}_0" for each in names]
    worst = max(
        abs(summary["coefficients"][key] / truth - 1)
        for key, truth in zip(keys, certified["coefficients"], strict=True)
    )
    return -math.log10(max(worst, 10**-MOST_DIGITS))


def measure_digits() -> None:
    sets = json.loads(reference("data/nist/certified.json").read_text())
    table(
        "Correct digits of the worst coefficient, exponential with lambda 1",
        ["data set", "digits"],
        [[name, correct_digits(name, certified)] for name, certified in sets.items()],
    )
