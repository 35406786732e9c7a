"""Write the stored fit and its answers anew: python tests/media/format_1/write.py

Run it only while format 1 is unreleased. After that the files stay as they are, and a new format gets a new
folder.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd

import causal_dag as cd

FOLDER = Path(__file__).parent
MONTHS = 24
GRAPH = cd.Graph(
    ["tv -> visits -> orders", "tv, search, offer, holidays -> orders", "demand -> search, orders"],
    channels=["tv", "search"],
    outcome="orders",
    latent="demand",
    time="month",
    unit="geo",
    nodes={
        "tv": {"column": "views", "spend": "cost"},
        "orders": {"value": 35},
        "holidays": {"calendar": "holidays", "country": "US"},
    },
)


def table(months):
    rng = np.random.default_rng(1)
    frames = []
    for geo, size in (("north", 1), ("süd", 3)):
        views = rng.gamma(2, 500, MONTHS + 2)
        search = rng.gamma(9, 10, MONTHS + 2)
        offer = rng.choice(["none", "gift", "sale"], MONTHS + 2)
        visits = 500 + 0.2 * views + rng.normal(0, 20, MONTHS + 2)
        orders = 100 + 0.1 * visits + 40 * np.tanh(views / 1000) + 0.1 * search + 20 * (offer == "sale")
        orders += rng.normal(0, 3, MONTHS + 2)
        amounts = {"views": views, "cost": views / 2, "search": search, "visits": visits, "orders": orders}
        dates = pd.date_range("2022-01-01", periods=MONTHS + 2, freq="MS")
        frame = (size * pd.DataFrame(amounts)).assign(geo=geo, month=dates, offer=offer)
        frames.append(frame.iloc[months])
    return pd.concat(frames)


def answers(fitted):
    """Between them, they read every part of the file."""
    model = fitted.model
    return {
        "returns": fitted.summary.drop(columns="status").to_numpy().ravel().tolist(),
        "north": list(fitted.returns("2023-01-01", units="north").roas["tv"].average.interval),
        "effect": list(fitted.effect(["tv *= 1.2", "visits += 10"]).interval),
        "noise": [each.residuals(model.table, model.grid, each.draws).std() for each in model.equations],
        "holdout": [fitted.holdout.error, fitted.holdout.naive_error, fitted.holdout.coverage],
    }


if __name__ == "__main__":
    fitted = cd.fit(GRAPH, table(slice(MONTHS)), draws=100, holdout=1, level=0.9)
    fitted.save(FOLDER / "panel.fit")
    (FOLDER / "answers.json").write_text(json.dumps(answers(fitted), indent=1) + "\n", encoding="utf-8")
