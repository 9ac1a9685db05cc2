"""Mixed channels under load, with reloads, scrapes and checkpoints all the while.

ADAPTD_SOAK_SAMPLES sets its length; 1e9 is the full run.
"""

import json
import os
import signal
import time
from statistics import median

from harness import table
from servers import adaptd, outcome

CHANNELS = 100
FIXED = "inputs: [u], model: {na: 2, nb: [2], nk: [1]}"
METHODS = ["auto", "alternative", "partial", "kalman", "uniform", "uniform-rotation"]


def configuration(turn: int) -> str:
    """Ten channels for each estimator, and the rest with a factor that each reload changes."""
    rules = [f'{{name: "c0000{digit}*", {FIXED}, estimator: {{method: {method}}}}}'
             for digit, method in enumerate(METHODS)]
    rules += ['{name: "c00006*"}', '{name: "c00007*", inputs: [u], decimate: 3}',
              f'{{name: "*", {FIXED}, estimator: {{method: exponential, lambda: 0.99{turn % 9}}}}}']
    return f"state: {{every: 1s}}\nchannels: [{', '.join(rules)}]"


def measure_soak() -> None:
    wanted = float(os.environ.get("ADAPTD_SOAK_SAMPLES", 2e7))
    sent = 0
    memory: list[int] = []
    with adaptd(configuration(0), threads=2, state=True, pinned=False) as daemon:
        while sent < wanted:
            load = daemon.start_load("tcp", 3, "lines", CHANNELS)
            while load.poll() is None:
                draft = daemon.config.with_suffix(".new")
                draft.write_text(configuration(len(memory)))
                draft.replace(daemon.config)
                daemon.process.send_signal(signal.SIGHUP)
                daemon.get("/metrics")
                memory.append(daemon.resident_kib())
                time.sleep(0.5)
            sent += outcome(load)["samples"]
            sent += int(daemon.load("udp", 0.2, channels=CHANNELS)["samples"])
        taken, dropped = map(daemon.metric,
                             ("adaptd_samples_total", "adaptd_udp_kernel_drops_total"))
        models = [json.loads(daemon.get(f"/api/v1/channels/c{i:06}")) for i in range(CHANNELS)]

    # What is not finite is left out of every answer, so it would show as a hole.
    holes = sum(model["noise"] is None or not model["coefficients"]
                or None in model["coefficients"].values() for model in models)
    quarter = len(memory) // 4
    table("Soak", ["sent", "taken", "dropped", "reloads", "channels without a finite model",
                   "KiB in the second quarter", "in the last"],
          [[sent, int(taken), int(dropped), len(memory), holes,
            int(median(memory[quarter:2 * quarter])), int(median(memory[-quarter:]))]])
    if sent != taken + dropped or holes:
        raise SystemExit("the soak failed")
