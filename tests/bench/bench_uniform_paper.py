"""Pavelková and Kárný's example, by their algorithm: the data of its figures, and a plot."""

from bench_uniform import HALF_WIDTH, INPUTS, columns, output
from harness import BUILD, table
from matplotlib.figure import Figure

TRUTH = {"theta_1": 0, "theta_2": 0.9604, "theta_3": 1, "theta_4": -0.96, "r": HALF_WIDTH}
PANELS = {
    "Coefficients (figures 1 and 2)": ["theta_1", "theta_2", "theta_3", "theta_4"],
    "Half-width (figure 3)": ["r"],
    "Lower bounds (figure 4)": [f"l_{i}" for i in range(1, 6)],
    "Upper bounds (figure 5)": [f"u_{i}" for i in range(1, 6)],
    "Input and output (figures 6 and 7)": ["u", "y"],
    "Absolute prediction error (figure 8)": ["error"],
}
DETAIL = 250  # samples of the input and output


def measure_example() -> None:
    text = output("example", {"period": INPUTS["square wave"]})
    data = columns(text)
    figure = Figure(figsize=(9, 7), layout="constrained")
    for axes, (title, names) in zip(figure.subplots(3, 2).flat, PANELS.items()):
        detail = "y" in names
        shown = slice(-DETAIL if detail else 0, None)
        for name in names:
            axes.plot(data["t"][shown], data[name][shown], label=name, linewidth=0.8)
            if name in TRUTH:
                axes.axhline(TRUTH[name], color="grey", linestyle="--", linewidth=0.6)
        axes.set(title=title, xlabel="sample", xscale="linear" if detail else "log")
        axes.set_yscale("log" if names == ["error"] else "linear")
        if len(names) > 1:
            axes.legend(fontsize="small", loc="center left", bbox_to_anchor=(1, 0.5))

    (BUILD / "uniform-paper.csv").write_text(text)
    figure.savefig(BUILD / "uniform-paper.png", dpi=80)
    rows = [[name, truth, data[name][-1]] for name, truth in TRUTH.items()]
    table(f"The paper's example, in {BUILD}/uniform-paper.csv and .png", ["", "true", "last"], rows)
