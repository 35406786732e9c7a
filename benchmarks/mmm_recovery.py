"""How well `fit` recovers known returns, beside PyMC-Marketing and Meridian, and how well its chains mix.

The tables, the peers' answers and the scoring are those of ../shared/checks/mmm_recovery.py. Name worlds to
run only those.
"""

import runpy
import sys

import pandas as pd
from harness import ROOT

import causal_dag as cd

CHECK = runpy.run_path(str(ROOT.parent / "shared" / "checks" / "mmm_recovery.py"))


def answers(folder, worlds):
    for world in worlds:
        graph = cd.load_graph(folder / f"{world}.yaml")
        for draw, table in CHECK["tables"](folder, world):
            for channel, each in cd.fit(graph, table).roas.items():
                low, high = each.average.interval
                yield {
                    "tool": CHECK["OURS"],
                    "world": world,
                    "draw": draw,
                    "channel": channel,
                    "value": each.average.value,
                    "low": low,
                    "high": high,
                    "r_hat": each.r_hat,
                    "effective_draws": each.effective_draws,
                    "from_data": each.from_data,
                }


if __name__ == "__main__":
    folder = CHECK["WORLDS"]
    worlds = sys.argv[1:] or CHECK["usual_worlds"](folder)
    ours = pd.DataFrame(answers(folder, worlds))
    peers = pd.read_csv(folder / "peers.csv")
    scores = CHECK["scores"](folder, pd.concat([ours, peers[peers.world.isin(worlds)]]))
    scores = scores[["error", "coverage", "width", "score"]]
    mixing = ours.groupby("world").agg({"r_hat": "max", "effective_draws": "min", "from_data": "median"})
    print(scores.loc[CHECK["OURS"]].join(mixing).round(3).to_string(), end="\n\n")
    print(scores.groupby("tool").mean().round(3).to_string())
