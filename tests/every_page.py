"""A small result for each kind of page, from the gallery or the docs' examples."""

import causal_dag as cd

LONG = [
    "connected_tv_prospecting",
    "paid_social_retargeting",
    "branded_search_desktop",
    "direct_mail_catalogue",
]


def sampled(root, name, rows):
    model = cd.load_model(root / f"simulations/{name}.yaml")
    return model.graph, model.sample(rows, seed=1)


def many_channels(_):
    """More causes than a phone has room for in a row, with long names and large effects."""
    names = [f"{name}_{region}" for name in LONG for region in ("north", "south")]
    equations = dict.fromkeys(names, "season + normal(0, 1)") | {"season": "normal(0, 1)"}
    terms = " + ".join(f"{12_000 * (place - 3)} * {name}" for place, name in enumerate(names))
    equations["revenue"] = f"{terms} + 90000 * season + normal(0, 30000)"
    model = cd.Model(equations, treatment=names, outcome="revenue")
    return cd.estimate(model.graph, model.sample(200, seed=1), each=True, method="regression")


def lift(root):
    _, table = sampled(root, "geo_campaign", 112)
    treated = ["geo_10", "geo_11", "geo_12", "geo_29"]
    return cd.lift(table, unit="geo", outcome="sales", treated=treated, start="2022-01-03", method="did")


def exposure(_):
    city = cd.city(people=1500, seed=1)
    return cd.exposure(city.people, city.passes, city.visits, start="2024-02-12", store="store")


def clicks(root):
    _, log = sampled(root, "ad_log", 12_000)
    return cd.clicks(log, label="click", features=["device"], by=["device"])


PAGES = {
    "identify": lambda root: cd.identify(root / "simulations/multi_channel_search.yaml"),
    "check": lambda root: cd.check(root / "simulations/budget_feedback.yaml"),
    "estimate": lambda root: cd.estimate(*sampled(root, "loyalty", 400), method="ipw"),
    "channels": many_channels,
    "diagnose": lambda root: cd.diagnose(*sampled(root, "paid_search", 156), fakes=0),
    "rehearse": lambda root: cd.rehearse(
        *sampled(root, "confounder", 100), method="regression", sizes=[100], replications=20
    ),
    "study": lambda root: cd.run_study(
        root / "simulations/paid_search.yaml", [52, 520], 20, sweep={"roas": [0, 2]}
    ),
    "lift": lift,
    "uplift": lambda root: cd.uplift(
        *sampled(root, "coupon_uplift", 2000), method="t_learner", cost=1, margin=12
    ),
    "exposure": exposure,
    "clicks": clicks,
    "discover": lambda root: cd.discover(sampled(root, "tv_search_funnel", 300)[1], bootstrap=3),
}
