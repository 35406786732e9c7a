"""What the plans of `plan` really gain on the public simulators' tables, whose regret mmm_recovery.py scores.

A channel's true effect is stored at five multiples of its spend, and is interpolated between them.
"""

import json
import sys

import numpy as np
import pandas as pd
from harness import ROOT, note
from scipy.interpolate import PchipInterpolator

import causal_dag as cd

sys.path.append(str(ROOT.parent / "shared" / "checks"))
from mmm_recovery import MULTIPLES, WORLDS, regret, tables, usual_worlds


def score_table(graph: cd.Graph, table: pd.DataFrame, responses: dict[str, list[float]]) -> dict[str, float]:
    fitted = cd.fit(graph, table)
    plan = cd.plan(fitted)
    bold_plan = cd.plan(fitted, certainty=0.5)
    effects = np.array(list(responses.values()))
    today = table[list(responses)].sum().to_numpy(float)
    multiples = np.array([plan.spend[channel] for channel in responses]) / today
    bold_multiples = np.array([bold_plan.spend[channel] for channel in responses]) / today
    curves = [PchipInterpolator(MULTIPLES, each) for each in effects]
    gain = sum(curve(multiple) - curve(1) for curve, multiple in zip(curves, multiples, strict=True))
    low, high = plan.gain.interval
    return {
        "regret": regret(effects, today, multiples),
        "bold_regret": regret(effects, today, bold_multiples),
        "idle_regret": regret(effects, today, np.ones(len(today))),
        "kept": plan.keeps_today,
        "lost": not plan.keeps_today and gain < 0,
        "covered": plan.keeps_today or low <= gain <= high,
    }


def main() -> None:
    truths = json.loads((WORLDS / "truth.json").read_text())
    rows = []
    for world in usual_worlds(WORLDS):
        graph = cd.load_graph(WORLDS / f"{world}.yaml")
        rows += [score_table(graph, table, truths[world][str(draw)]) for draw, table in tables(WORLDS, world)]
    scores = pd.DataFrame(rows)
    moved = scores[~scores.kept]
    note("Regret", f"{scores.regret.mean():.3f}, with a standard error of {scores.regret.sem():.2f}")
    note("Regret at the highest expected gain", f"{scores.bold_regret.mean():.2f}")
    note("Regret of never moving", f"{scores.idle_regret.mean():.2f}")
    note("Keeps today's plan", f"{scores.kept.mean():.0%} of {len(scores)} tables")
    note("Loses money", f"{scores.lost.mean():.0%}")
    note("The gain's interval holds", f"{scores.covered.mean():.0%}")
    note("The same, where money moves", f"{moved.covered.mean():.0%} of {len(moved)} tables")


if __name__ == "__main__":
    main()
