"""Mixed channels under load, with reloads, scrapes and checkpoints all the while.

ADAPTD_SOAK_SAMPLES sets its length; 1e9 is the full run.
"""

import json
import os
import signal
import time
from statistics import median

from harness import table
from servers import Server, adaptd, outcome

CHANNELS = 100
FIXED = "inputs: [u], model: {na: 2, nb: [2], nk: [1]}"
METHODS = ["auto", "alternative", "partial", "kalman", "uniform", "uniform-rotation"]


def configuration(turn: int) -> str:
    """Ten channels for each estimator, one controller, and a factor that each reload changes."""
    rules = [f'{{name: "c0000{digit}*", {FIXED}, estimator: {{method: {method}}}}}'
             for digit, method in enumerate(METHODS)]
    rules += ['{name: "c000080", inputs: [u], control: {input: u, min: 0, max: 1}}',
              '{name: "c00006*"}', '{name: "c00007*", inputs: [u], decimate: 3}',
              f'{{name: "*", {FIXED}, estimator: {{method: exponential, lambda: 0.99{turn % 9}}}}}']
    return f"state: {{every: 1s}}\nchannels: [{', '.join(rules)}]"


def count_holes(daemon: Server) -> int:
    """What is not finite is left out of every answer, so it would show as a hole."""
    models = [json.loads(daemon.get(f"/api/v1/channels/c{i:06}")) for i in range(CHANNELS)]
    return sum(model["noise"] is None or not model["coefficients"]
               or None in model["coefficients"].values() for model in models)


def measure_soak() -> None:
    wanted = float(os.environ.get("ADAPTD_SOAK_SAMPLES", 3e7))
    sent = holes = 0
    memory: list[int] = []
    with adaptd(configuration(0), threads=2, state=True, pinned=False) as daemon:
        while sent < wanted:
            load = daemon.start_load("tcp", 8, "lines", CHANNELS)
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
            holes += count_holes(daemon)
        taken, dropped = map(daemon.metric,
                             ("adaptd_samples_total", "adaptd_udp_kernel_drops_total"))

    quarter = len(memory) // 4
    early, late = median(memory[quarter:2 * quarter]), median(memory[-quarter:])
    table("Soak", ["sent", "taken", "dropped", "reloads", "models seen that were not finite",
                   "KiB in the second quarter", "in the last"],
          [[sent, int(taken), int(dropped), len(memory), holes, int(early), int(late)]])
    if sent != taken + dropped or holes or late > 1.1 * early:
        raise SystemExit("the soak failed")
