"""The posterior of `fit` against that of PyMC's NUTS, on the same small model.

The table has 80 weeks, a confounder, a strong channel with a Hill curve and a weak one with a logistic curve.
In the case `level` the outcome changes sign, which holds it on its level. In `power` its scale is sampled
too. peers/pymc_nuts.py has the model in PyMC, and takes only the design and the priors' constants from us.

A gap is our quantile less that of NUTS. It is given in Monte Carlo standard errors of the difference (Vehtari
et al. 2021, section 4.4), and as a share of the 95% interval's width. A row fails if one gap is over both 4
errors and 2% of the width. A run whose errors could hide a gap of a tenth of the width settles nothing, and
fails too. `make .venv-pymc/ready` installs PyMC.
"""

import argparse
import json
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from harness import PEERS, ROOT
from scipy.signal import lfilter

import causal_dag as cd
from causal_dag.fitting import horseshoe, noise, outcome_scale, returns_prior, shape_prior, varying_effects
from causal_dag.fitting.convergence import r_hat_and_ess
from causal_dag.fitting.equation import build_equation
from causal_dag.fitting.sampler import CHAINS
from causal_dag.media.result import Fit
from causal_dag.scm.curves.adstock import GeometricAdstock
from causal_dag.scm.curves.saturation import Hill

WEEKS = 80
SATURATIONS = {"tv": "hill", "search": "logistic"}
BASE_SALES = {"level": -40.0, "power": 150.0}
GRAPH = cd.Graph(
    ["demand -> tv, search, sales", "tv, search -> sales"],
    nodes={name: {"adstock": {"max_lag": 6}, "saturation": curve} for name, curve in SATURATIONS.items()},
    channels=list(SATURATIONS),
    outcome="sales",
    time="week",
)
PROBABILITIES = np.array([0.025, 0.25, 0.5, 0.75, 0.975])
MOST_ERRORS = 4
NEGLIGIBLE_GAP = 0.02
VISIBLE_GAP = 0.1
RHO_STEP = noise.RHOS[1] - noise.RHOS[0]


def draw_table(case: str, seed: int) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    periods = WEEKS + 20  # Spend began before the first row.
    demand = rng.standard_normal(periods)
    tv = np.maximum(10 + 3 * demand + 12 * lfilter([0.8], [1, -0.6], rng.standard_normal(periods)), 0)
    search = 8 * np.exp(0.2 * demand + 0.5 * rng.standard_normal(periods))
    carried = lfilter([0.5], [1, -0.5], tv)
    media = 50 * carried**2 / (carried**2 + 12**2) + 30 * np.tanh(lfilter([0.8], [1, -0.2], search) / 14)
    errors = 6 * lfilter([1], [1, -0.3], rng.standard_t(6, periods))
    sales = BASE_SALES[case] + 8 * demand + media + errors
    table = pd.DataFrame({"demand": demand, "tv": tv, "search": search, "sales": sales}).tail(WEEKS)
    return table.assign(week=pd.date_range("2023-01-02", periods=WEEKS, freq="7D"))


def design_of(fitted: Fit, table: pd.DataFrame) -> dict[str, object]:
    """What is fixed before any sampling."""
    model = fitted.model
    (only,) = model.equations
    equation = build_equation(GRAPH, only.specification, model.table, model.grid)
    baseline = equation.baseline
    # Our rho lies on a fine grid, with normal weights. NUTS takes the density that those stand for.
    curvature, slope, _ = np.polyfit(noise.RHOS, noise.RHO_LOG_PRIOR, 2)
    rho = {"mu": -slope / curvature / 2, "sigma": (-2 * curvature) ** -0.5}
    rho |= {"low": noise.RHOS[0] - RHO_STEP / 2, "high": noise.RHOS[-1] + RHO_STEP / 2}
    channels = [
        {
            "spend": table[each.node].to_numpy(),
            "saturation": SATURATIONS[each.node],
            "max_lag": each.max_lag,
            "typical": each.scale.item(),
            "earlier": each.earlier.item(),
            "total": total,
        }
        for each, total in zip(equation.form.responses, equation.curves.totals, strict=True)
    ]
    constants = {
        name.lower(): value
        for module in (horseshoe, noise, outcome_scale, returns_prior, shape_prior, varying_effects)
        for name, value in vars(module).items()
        if name.isupper() and isinstance(value, float | int | np.ndarray)
    }
    return {
        **constants,
        **{name: asdict(prior) for name, prior in {**GeometricAdstock.priors, **Hill.priors}.items()},
        "rho": rho,
        "channels": channels,
        "outcome": table["sales"].to_numpy(),
        "centre": equation.form.scale.centre,
        "deviation": equation.form.scale.deviation,
        "has_box_cox": equation.has_box_cox,
        "columns": np.concatenate([baseline.shared, baseline.controls[:, 0]]),
        "modifiers": equation.variation.columns,
        "group": baseline.group,
        "scales": baseline.scales,
    }


def our_draws(fitted: Fit, design: dict, seed: int) -> dict[str, np.ndarray]:
    """By the names that PyMC's have. Each starts with the axes (draws, chains)."""
    model = fitted.model
    draws = model.equations[0].draws
    flat = {name: getattr(draws.shapes, name) for name in ("decay", "half", "slope", "history")}
    flat["wide"] = draws.baseline[:, design["group"] < 0]
    flat["time_slopes"] = draws.variation[..., 1:]
    flat["rho"] = draws.rho[:, 0] + RHO_STEP * np.random.default_rng(seed).uniform(-0.5, 0.5, len(draws))
    flat |= {"innovation_scale": draws.innovation_scale[:, 0], "df": draws.df, "power": draws.power}
    found = {name: each.reshape(-1, CHAINS, *each.shape[1:]) for name, each in flat.items()}
    names = channel_names(fitted)
    for kind in ("average", "marginal"):
        found[kind] = np.stack([getattr(fitted.return_draws[name], kind) for name in names], axis=-1)
    return found


def channel_names(fitted: Fit) -> list[str]:
    return [each.node for each in fitted.model.equations[0].form.responses]


def nuts_draws(design: dict, python: Path) -> dict[str, np.ndarray]:
    with TemporaryDirectory() as scratch:
        design_file = Path(scratch, "design.json")
        draws_file = Path(scratch, "draws.npz")
        design_file.write_text(json.dumps(design, default=np.ndarray.tolist))
        subprocess.run([python, PEERS / "pymc_nuts.py", design_file, draws_file], check=True)
        return dict(np.load(draws_file))


def quantities(draws: dict[str, np.ndarray], fitted: Fit) -> dict[str, np.ndarray]:
    """Those that are compared, each of shape (draws, chains). The events among them are Boolean."""
    found = {}
    for k, name in enumerate(channel_names(fitted)):
        found |= {f"{name} {kind} ROAS": draws[kind][..., k] for kind in ("average", "marginal")}
        parameters = ["decay", "half", *["slope"] * (SATURATIONS[name] == "hill")]
        found |= {f"{name} {each}": draws[each][..., k] for each in parameters}
        found[f"{name} trend of the effect"] = draws["time_slopes"][..., k, 0]
        found[f"{name} had no earlier spend"] = draws["history"][..., k] == 0
        found[f"{name} had more earlier spend"] = draws["history"][..., k] > 1
    found |= {"level": draws["wide"][..., 0], "trend": draws["wide"][..., 1]}
    found["last confounder"] = draws["wide"][..., -1]
    found |= {
        "rho": draws["rho"],
        "innovation scale": draws["innovation_scale"],
        "df under 8": draws["df"] < 8,
    }
    if np.ptp(draws["power"]):
        found |= {"scale is the level": draws["power"] == 1, "scale is the logarithm": draws["power"] < 1e-6}
    return found


def chance_error(event: np.ndarray) -> float:
    return float(event.std() / np.sqrt(r_hat_and_ess(event.astype(float))[1]))


def figures(draws: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An event's chance or else the quantiles, and their Monte Carlo standard errors."""
    if draws.dtype == bool:
        return np.array([draws.mean()]), np.array([max(chance_error(draws), 1 / draws.size)])
    quantiles = np.quantile(draws, PROBABILITIES)
    errors = np.array([chance_error(draws <= each) for each in quantiles])
    low, high = np.quantile(draws, np.clip([PROBABILITIES - errors, PROBABILITIES + errors], 0, 1))
    return quantiles, (high - low) / 2


def comparison(ours: np.ndarray, theirs: np.ndarray) -> dict[str, object]:
    our_figures, our_errors = figures(ours)
    their_figures, their_errors = figures(theirs)
    width = np.ptp(their_figures) or 1.0  # A chance ranges from 0 to 1.
    gaps = np.abs(our_figures - their_figures) / width
    errors = np.hypot(our_errors, their_errors) / width
    verdict = "ok"
    if ((gaps > MOST_ERRORS * errors) & (gaps > NEGLIGIBLE_GAP)).any():
        verdict = "DIFFERS"
    elif MOST_ERRORS * np.median(errors) > VISIBLE_GAP:
        verdict = "TOO FEW DRAWS"
    our_r_hat, our_ess = r_hat_and_ess(ours.astype(float))
    their_r_hat, their_ess = r_hat_and_ess(theirs.astype(float))
    return {
        "ours": " ".join(f"{each:.3f}" for each in our_figures[::2]),
        "NUTS": " ".join(f"{each:.3f}" for each in their_figures[::2]),
        "gap/error": f"{(gaps / errors).max():.1f}",
        "gap/width": f"{gaps.max():.1%}",
        "ESS ours": round(our_ess),
        "ESS NUTS": round(their_ess),
        "R-hat": f"{max(our_r_hat, their_r_hat):.3f}",
        "verdict": verdict,
    }


def agrees(case: str, args: argparse.Namespace) -> bool:
    table = draw_table(case, args.seed)
    fitted = cd.fit(GRAPH, table, draws=args.draws, seed=args.seed)
    design = design_of(fitted, table)
    settings = {"chains": CHAINS, "draws": args.draws // CHAINS, "warm_up": args.warm_up, "seed": args.seed}
    nuts = nuts_draws(design | settings, args.environments / ".venv-pymc" / "bin" / "python")
    ours = quantities(our_draws(fitted, design, args.seed), fitted)
    theirs = quantities(nuts, fitted)
    rows = pd.DataFrame({name: comparison(ours[name], theirs[name]) for name in ours}).T
    print(f"{case}: {args.draws:,} draws each, of which {nuts['diverging'].sum()} diverged in NUTS.")
    print("Shown are the 2.5%, 50% and 97.5% quantiles, or a chance, and the largest gap of five quantiles.")
    print(rows.to_string(), end="\n\n", flush=True)
    return bool((rows["verdict"] == "ok").all())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--cases", nargs="+", choices=BASE_SALES, default=list(BASE_SALES))
    parser.add_argument("--draws", type=int, default=20_000, help="of each sampler (default: %(default)s)")
    parser.add_argument("--warm-up", type=int, default=1000, help="of a NUTS chain (default: %(default)s)")
    parser.add_argument("--seed", type=int, default=1, help="of the table and the samplers")
    parser.add_argument("--environments", type=Path, default=ROOT, help="the folder that holds .venv-pymc")
    args = parser.parse_args()
    verdicts = [agrees(case, args) for case in args.cases]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
