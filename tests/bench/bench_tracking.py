"""How well the default tracks drifting and real plants whose structure is given."""

import math
import random
import statistics

from harness import geometric_mean, reference_tool, replay, table
from records import SEEDS, catalog, coverage, drift_scenario, predictions, record_score

STRUCTURE = ("--output", "y", "--input", "u", "--na", 2, "--nb", 2, "--nk", 1)
SPIKE_SHARE = 0.01
SPIKE_DEVIATIONS = 50


def drift_scores(name: str, seed: int) -> tuple[float, float, float, float]:
    """The excess error over the best factor's, the cost of spikes, and both coverages."""
    drift = reference_tool("drift")
    rows, hindsight = drift_scenario(name, seed)
    _, replies = replay(["u", "y", "clean"], rows, *STRUCTURE)
    y = [row[1] for row in rows]

    rng = random.Random(seed)
    size = SPIKE_DEVIATIONS * drift.NOISE
    spikes = [rng.choice((-size, size)) if rng.random() < SPIKE_SHARE else 0 for _ in rows]
    spiked_rows = [(row[0], row[1] + spike) for row, spike in zip(rows, spikes)]
    _, spiked_replies = replay(["u", "y"], spiked_rows, *STRUCTURE)
    others = [t for t in range(drift.SKIPPED, len(rows)) if not spikes[t]]
    clean, spiked = (
        math.hypot(*(found[t] - y[t] for t in others))
        for found in (predictions(replies), predictions(spiked_replies))
    )
    excess = drift.excess_error(rows, predictions(replies))
    return excess / hindsight, spiked / clean, *coverage(y, replies)


def measure_drift() -> None:
    rows = []
    for name in reference_tool("drift").SCENARIOS:
        excess, spikes, spread, bounds = zip(*(drift_scores(name, seed) for seed in range(SEEDS)))
        rows.append([name, geometric_mean(excess), geometric_mean(spikes)])
        rows[-1] += [statistics.mean(spread), statistics.mean(bounds)]
    means = [geometric_mean([row[column] for row in rows]) for column in (1, 2)]
    table(
        "Drifting plants, against the best factor in hindsight",
        ["scenario", "excess error ratio", "with spikes / without", "in spread", "in lo to hi"],
        [*rows, ["geometric mean", *means, "", ""]],
    )


def measure_records() -> None:
    rows = []
    for plant in catalog():
        best = plant["hindsight"]
        orders = [f"--{key}={','.join(map(str, best[key]))}" for key in ("nb", "nk")]
        score = record_score(plant, best["inputs"], f"--na={best['na']}", *orders)
        rows.append([plant["name"], score.ratio, *score.coverage])
    table(
        "Plant records, against the best factor in hindsight",
        ["record", "error ratio", "in spread", "in lo to hi"],
        [*rows, ["geometric mean", geometric_mean([row[1] for row in rows]), "", ""]],
    )
