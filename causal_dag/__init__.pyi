# Written by tools/write_stub.py from the declared options. Do not edit it: run `make docs`.
from collections.abc import Iterable, Mapping
from datetime import date
from os import PathLike
from typing import Any, overload

import pandas as pd
from sklearn.base import BaseEstimator

from causal_dag.api.clicks import load_click_model as load_click_model
from causal_dag.api.fitting import load_fit as load_fit
from causal_dag.api.interchange import from_networkx as from_networkx
from causal_dag.api.interchange import from_pgmpy as from_pgmpy
from causal_dag.api.interchange import parse_graph as parse_graph
from causal_dag.api.interchange import to_networkx as to_networkx
from causal_dag.api.interchange import to_pgmpy as to_pgmpy
from causal_dag.api.simulation import ModelSource
from causal_dag.api.sources import GraphSource
from causal_dag.campaigns.clicks.model import ClickModel
from causal_dag.campaigns.clicks.result import Clicks
from causal_dag.campaigns.exposure.result import Exposure
from causal_dag.campaigns.lift.result import Lift, LiftChoice, LiftPlan
from causal_dag.campaigns.uplift.result import Uplift, UpliftByArm
from causal_dag.diagnostics.diagnosis import Diagnosis
from causal_dag.discovery.result import Discovery
from causal_dag.errors import CausalDagError as CausalDagError
from causal_dag.errors import DataError as DataError
from causal_dag.errors import FileError as FileError
from causal_dag.errors import GraphError as GraphError
from causal_dag.errors import InvalidAdjustmentError as InvalidAdjustmentError
from causal_dag.errors import LimitError as LimitError
from causal_dag.errors import MissingExtraError as MissingExtraError
from causal_dag.errors import ModelError as ModelError
from causal_dag.errors import NotIdentifiedError as NotIdentifiedError
from causal_dag.errors import OptionError as OptionError
from causal_dag.estimators.channels import EachEstimate
from causal_dag.estimators.effects import Effects
from causal_dag.estimators.result import Estimate
from causal_dag.estimators.sequential.result import GraphFit
from causal_dag.files.loading import load_graph as load_graph
from causal_dag.files.yaml.model import load_model as load_model
from causal_dag.files.yaml.schema import schema as schema
from causal_dag.graph.audit import Audit
from causal_dag.graph.checking import Check
from causal_dag.graph.drawing import Drawing
from causal_dag.graph.each import EachCheck, EachIdentification
from causal_dag.graph.gallery import Gallery
from causal_dag.graph.graph import Graph as Graph
from causal_dag.graph.identification import Identification
from causal_dag.graph.implications import Implications
from causal_dag.graph.mediation import MediationIdentification
from causal_dag.interop.mmm.result import Export
from causal_dag.media.planning.ranking import NextTests
from causal_dag.media.planning.result import Plan
from causal_dag.media.result import Fit
from causal_dag.simulation.city import City
from causal_dag.simulation.model import Model as Model
from causal_dag.studies.rehearsal.result import Rehearsal
from causal_dag.studies.study import Study

def city(
    directory: str | PathLike[str] | None = None,
    *,
    seed: int | None = None,
    people: int = 5000,
    effect: float = 0.1,
    confounding: float = 1.0,
    format: str = "csv",
) -> City:
    """Simulate people who pass an out-of-home ad and visit a store, with a known true lift.

    Parameters
    ----------
    directory : str or path, optional
        A folder in which to write the tables too. No file is ever replaced.
    seed : int, optional
        Fixes every draw. Default: a new one, which is reported.
    people : int, default 5000
        How many live there.
    effect : float, default 0.1
        The chance that a first exposure prompts a visit.
    confounding : float, default 1.0
        How much commuting and living near the store raise both exposure and visits, from 0 to 3.
    format : {'csv', 'tsv', 'csv.gz', 'parquet'}, default 'csv'
        The format of the files.

    Returns
    -------
    City
        Tables of people, passes and visits for `exposure`, and the truth.

    Examples
    --------
    >>> import causal_dag as cd
    >>> town = cd.city(people=200, effect=0, seed=1)
    >>> len(town.people), town.true_lift
    (200, 0.0)
    """

def clicks(
    log: object,
    label: str | None = None,
    *,
    features: str | Iterable[str] = (),
    crosses: str | Iterable[str | Iterable[str]] = (),
    time: str | None = None,
    alpha: float = 0.1,
    beta: float = 1.0,
    l1: float = 1.0,
    l2: float = 1.0,
    bits: int = 22,
    keep_negatives: float = 1.0,
    level: float = 0.95,
    by: str | Iterable[str] = (),
    baseline: str | None = None,
    model: ClickModel | str | PathLike[str] | None = None,
    save: str | PathLike[str] | None = None,
    encoding: str | None = None,
    date_order: str | None = None,
) -> Clicks:
    """Learn to predict clicks from an ad log in one pass, and score the predictions.

    Each row is predicted by FTRL-Proximal, scored, and only then learnt. A model that is continued is itself
    left as it was.

    Parameters
    ----------
    log : DataFrame or path
        Rows in time order: a pandas or polars frame, or a CSV, Parquet or Feather file.
    label : str, optional
        The column of 0s and 1s to predict.
    features : str | Iterable[str], optional
        Columns of labels. Default: all but times, IDs, amounts and leaks.
    crosses : str | Iterable[str | Iterable[str]], optional
        Combinations of columns, each as in publisher:device.
    time : str, optional
        The times, whose order is checked. Default: row order.
    alpha : float, default 0.1
        The learning rate.
    beta : float, default 1.0
        How much a weight's first steps are damped.
    l1 : float, default 1.0
        The L1 penalty, which holds rare labels' weights at zero.
    l2 : float, default 1.0
        The L2 penalty, which shrinks all weights.
    bits : int, default 22
        Labels are hashed into 2**bits weights, of 24 bytes each.
    keep_negatives : float, default 1.0
        Learn from this share of the negatives. The odds are corrected for it, and every row is still
        scored.
    level : float, default 0.95
        The confidence level of every interval.
    by : str | Iterable[str], optional
        Columns to break the scores down by.
    baseline : str, optional
        Another model's predictions. Default: the running rate.
    model : ClickModel | str | PathLike[str], optional
        A model to continue. It brings its settings, and refuses others.
    save : str | PathLike[str], optional
        Save the model after a faultless pass. It may replace `model`.
    encoding : str, optional
        The file's text encoding.
    date_order : {'dmy', 'mdy', 'ymd'}, optional
        The order of day, month and year, where the dates leave it open.

    Returns
    -------
    Clicks
        The scores, and the ``model`` that was learnt.

    Examples
    --------
    >>> import causal_dag as cd
    >>> log = cd.load_model("simulations/ad_log.yaml").sample(2000, seed=1)
    >>> first = cd.clicks(log[:1500], "click", features=["publisher", "device"], bits=16)
    >>> later = cd.clicks(log[1500:], model=first.model)
    >>> later.n, later.model.progress.rows
    (500, 2000)
    """

def diagnose(
    graph: GraphSource,
    data: object,
    treatment: str | Iterable[str] | None = None,
    outcome: str | None = None,
    *,
    negative_control: str | Iterable[str] = (),
    benchmark: str | Iterable[str] = (),
    multiples: float | str | Iterable[float | str] = (1.0, 2.0, 3.0),
    outcome_multiples: float | str | Iterable[float | str] | None = None,
    noisy_control: str | None = None,
    reliability: float | None = None,
    lift: float | None = None,
    lift_se: float | None = None,
    lift_interval: float | str | Iterable[float | str] | None = None,
    lift_roas: str | None = None,
    fakes: int | None = None,
    seed: int = 1,
    effect: str = "total",
    horizon: int | None = None,
    estimand: str = "ate",
    include: str | Iterable[str] = (),
    exclude: str | Iterable[str] = (),
    prefer: str = "precise",
    adjust: str | Iterable[str] | None = None,
    allow_biased: bool = False,
    method: str = "auto",
    errors: str | None = None,
    lags: int | None = None,
    period_effects: bool = False,
    instrument: str | Iterable[str] = (),
    terms: str | Iterable[str] = (),
    smooth: str | None = None,
    draws: int = 400,
    level: float = 0.95,
    learner: str | BaseEstimator | None = None,
    propensity_learner: str | BaseEstimator | None = None,
    outcome_learner: str | BaseEstimator | None = None,
    folds: int | None = None,
    trim: float | None = None,
    family: str | None = None,
    interactions: str | Iterable[str] | None = None,
    borrow: str | None = None,
    matches: int = 1,
    bias_correction: bool | None = None,
    replacement: bool = True,
    caliper: float | None = None,
    scale: str = "probability",
    exact: str | Iterable[str] = (),
    forbid: str | PathLike[str] | Iterable[Any] = (),
    ties: str = "share",
    distance: str | None = None,
    covariance: str = "full",
    fit_to: str | None = None,
    control: str | None = None,
    treated: str | None = None,
    drop_mixed: bool = False,
    time: str | None = None,
    unit: str | None = None,
    missing: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    sheet: str | None = None,
) -> Diagnosis:
    """Test a graph against a table, and say how fragile its estimate is.

    ``level`` is that of the intervals that are shown or given. The chance of a false alarm stays at 5%.

    Parameters
    ----------
    graph : Graph, Model or path
        The causal graph, or a graph or model file.
    data : DataFrame or path
        A pandas or polars frame, which is never changed, or a CSV, Excel or Parquet file.
    negative_control : str | Iterable[str], optional
        Outcomes that the treatment cannot move. Default: the graph's.
    benchmark : str | Iterable[str], optional
        Controls to compare a confounder with. Default: the strongest.
    multiples : float | str | Iterable[float | str], default (1.0, 2.0, 3.0)
        How many times as strong as the `benchmark` a hidden confounder might be. Default: 1,2,3.
    outcome_multiples : float | str | Iterable[float | str], optional
        Other `multiples` for the confounder's link to the outcome.
    noisy_control : str, optional
        A control that may be noisy. Default: the strongest.
    reliability : float, optional
        The share of the noisy control's variance that is signal.
    lift : float, optional
        An experiment's result, in the estimate's units.
    lift_se : float, optional
        The standard error of the `lift`.
    lift_interval : float | str | Iterable[float | str], optional
        The interval of the `lift` at the `level`, in place of its standard error.
    lift_roas : {'average', 'marginal'}, optional
        The experiment's result is this ROAS. It needs a graph with curves. Default: neither, but the
        effect.
    fakes : int, optional
        How many fake treatments the A/A test fits. 0 skips the test, which is slow for some methods.
        Default: 20 to 200, as needed.
    seed : int, default 1
        The seed for the fake treatments.
    treatment : str | Iterable[str], optional
        The cause, or several. Default: the graph's.
    outcome : str, optional
        The node on which the effect is measured. Default: the graph's.
    effect : {'total', 'direct'}, default 'total'
        Which effect.
    horizon : int, optional
        How many periods after the treatment its effect is counted for. Default: the longest declared
        delay.
    estimand : {'ate', 'att'}, default 'ate'
        Whether the effect is averaged over all rows (ate) or over the treated (att).
    include : str | Iterable[str], optional
        Controls that the set must hold.
    exclude : str | Iterable[str], optional
        Controls that the set must not hold. A bare name excludes every period of a series.
    prefer : {'precise', 'smallest', 'cheapest'}, default 'precise'
        Which valid set to use: the most precise, the one with the fewest nodes, or the one whose nodes
        cost least.
    adjust : str | Iterable[str], optional
        Your own controls; "" for none. Default: the recommended set.
    allow_biased : bool, default False
        Fit an invalid `adjust`, and label it biased.
    method : str, default 'auto'
        The estimator. One of 'auto', 'regression', 'spline', 'logistic', 'poisson', 'iv', 'frontdoor',
        'standardization', 'ipw', 'aipw', 'propensity_matching', 'mahalanobis_matching',
        'genetic_matching', 'forest_matching'.
    errors : str, optional
        The kind of standard errors. One of 'classical', 'hc1', 'hc3', 'newey-west', 'ewc', 'cluster',
        'cr2'. Default: the method's.
    lags : int, optional
        How many earlier periods of the outcome, the treatment and the controls to add as controls,
        where the graph allows. Default: 1 for auto, else 0.
    period_effects : bool, default False
        In a panel, also absorb an effect for each period.
    instrument : str | Iterable[str], optional
        The instruments for iv. Default: the graph's.
    terms : str | Iterable[str], optional
        Powers and products of controls, as in age^2,age*income.
    smooth : {'additive', 'tensor'}, optional
        Whether spline smooths each control by itself, or up to four of them together. Default:
        additive.
    draws : int, default 400
        Draws from the posterior, where the graph has curves.
    level : float, default 0.95
        The confidence level of every interval.
    learner : {'linear', 'forest', 'boosting', 'ftrl'} | BaseEstimator, optional
        The learner for the models of treatment and outcome. In Python, also any scikit-learn estimator.
        Default: linear.
    propensity_learner : {'linear', 'forest', 'boosting', 'ftrl'} | BaseEstimator, optional
        The learner for the model of treatment alone.
    outcome_learner : {'linear', 'forest', 'boosting', 'ftrl'} | BaseEstimator, optional
        The learner for the model of the outcome alone.
    folds : int, optional
        The number of folds for cross-fitting. A unit's rows share a fold. Default: 1 if linear, else 5.
    trim : float, optional
        Leave out rows whose propensity is this close to 0 or 1, in place of the automatic rule on
        overlap.
    family : {'linear', 'logistic', 'poisson'}, optional
        The form of the outcome's model, for standardization and aipw. Default: by its values.
    interactions : str | Iterable[str], optional
        Controls along which standardization lets the effect vary. Default: all.
    borrow : {'effects', 'outcomes'}, optional
        For a control with over 100 labels: what a label that occurs in only one group takes from
        similar labels. Borrowing outcomes leaves a little confounding. Default: effects.
    matches : int, default 1
        How many matches each row gets.
    bias_correction : bool, optional
        Correct inexact matches by the textbook's linear regression, or not at all. Default: by a
        regression with curves.
    replacement : bool, default True
        Whether an untreated row may serve as a match more than once. To forbid that, the `estimand`
        must be att. Default: yes.
    caliper : float, optional
        The widest gap in propensity that a match may have, in standard deviations. The usual choice is
        0.2 on the logit `scale`. Rows with no match are dropped.
    scale : {'probability', 'logit'}, default 'probability'
        The scale of the propensity, as a distance and in the `caliper`.
    exact : str | Iterable[str], optional
        Controls on which matches must agree.
    forbid : str | PathLike[str] | Iterable[Any], optional
        Pairs of units, or of rows counted from 0, that may not be matched: a table with the columns
        first and second.
    ties : {'share', 'first'}, default 'share'
        Whether equally near matches share the weight, or the first in the table wins.
    distance : {'mahalanobis', 'mixed'}, optional
        The distance for mahalanobis_matching. The mixed one uses Jaccard's for labels and sets, and is
        the default where a control is a set.
    covariance : {'full', 'pooled'}, default 'full'
        The covariance in the Mahalanobis distance: that of all rows, or the one pooled within the two
        groups.
    fit_to : {'treatment', 'outcome'}, optional
        What the matching score or forest predicts. By default, propensity_matching predicts the
        treatment and forest_matching the outcome.
    control : str, optional
        The treatment's control arm, where it has labels.
    treated : str, optional
        The one arm to compare with the control.
    drop_mixed : bool, default False
        Leave out units that had both kinds of treatment.
    time : str, optional
        The column of dates or periods, or "none" to take rows as independent. Default: found in the
        table.
    unit : str, optional
        The column of a panel's regions, or of a log's users.
    missing : {'drop', 'zero'}, optional
        What to do with empty cells. Default: refuse.
    encoding : str, optional
        The file's text encoding.
    decimal : {'.', ','}, optional
        The decimal mark, where the file leaves it open.
    date_order : {'dmy', 'mdy', 'ymd'}, optional
        The order of day, month and year, where the dates leave it open.
    sheet : str, optional
        The sheet of a workbook.

    Returns
    -------
    Diagnosis
        The finding of each check, and the estimate.

    Examples
    --------
    >>> import causal_dag as cd
    >>> model = cd.load_model("simulations/paid_search.yaml")
    >>> diagnosis = cd.diagnose(model, model.sample(156, seed=1), lift=2.1, lift_se=0.3)
    >>> diagnosis.passed, diagnosis["lift_test"].status
    (True, 'passed')
    """

def discover(
    data: object,
    output: str | PathLike[str] | None = None,
    *,
    require: str | Iterable[Any] = (),
    forbid: str | Iterable[Any] = (),
    tiers: str | Iterable[Any] = (),
    compare: Graph | Model | str | PathLike[str] | None = None,
    treatment: str | Iterable[str] = (),
    outcome: str | None = None,
    method: str = "ges",
    alpha: float = 0.01,
    lags: int | None = None,
    bootstrap: int = 100,
    seed: int = 0,
    columns: str | Iterable[str] = (),
    exclude: str | Iterable[str] = (),
    time: str | None = None,
    unit: str | None = None,
    missing: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    sheet: str | None = None,
) -> Discovery:
    """Learn a draft graph from a table.

    The draft is a hypothesis. The search assumes linear effects and no hidden common cause.

    Parameters
    ----------
    data : DataFrame or path
        A pandas or polars frame, or a CSV, Excel or Parquet file, with a column for each variable.
    require : str | Iterable[Any], optional
        Edges that must exist, as in a graph file.
    forbid : str | Iterable[Any], optional
        Edges that cannot exist. The reverse edge and other lags stay possible.
    tiers : str | Iterable[Any], optional
        Groups of variables in time order: give two or more, earliest first.
    compare : Graph | Model | str | PathLike[str], optional
        A declared graph to set the draft beside. It names the variables.
    treatment : str | Iterable[str], optional
        The treatment to write in the draft.
    outcome : str, optional
        The outcome to write in the draft.
    method : {'ges', 'pc'}, default 'ges'
        Search by score or by tests.
    alpha : float, default 0.01
        The significance that an edge needs.
    lags : int, optional
        Earlier periods that may be causes. Default: from the data.
    bootstrap : int, default 100
        How many resamples measure each edge's stability. 0 skips them.
    seed : int, default 0
        The seed for the resamples.
    columns : str | Iterable[str], optional
        Search only these. Default: all that are usable.
    exclude : str | Iterable[str], optional
        Columns to leave out.
    output : str | PathLike[str], optional
        Write the draft, marked as a hypothesis.
    time : str, optional
        The column of dates or periods, or "none" to take rows as independent. Default: found in the
        table.
    unit : str, optional
        The column of a panel's regions, or of a log's users.
    missing : {'drop', 'zero'}, optional
        What to do with empty cells. Default: refuse.
    encoding : str, optional
        The file's text encoding.
    decimal : {'.', ','}, optional
        The decimal mark, where the file leaves it open.
    date_order : {'dmy', 'mdy', 'ymd'}, optional
        The order of day, month and year, where the dates leave it open.
    sheet : str, optional
        The sheet of a workbook.

    Returns
    -------
    Discovery

    Examples
    --------
    >>> import causal_dag as cd
    >>> model = cd.load_model("simulations/budget_feedback.yaml")
    >>> found = cd.discover(model.sample(500, seed=1), compare=model, bootstrap=10)
    >>> found.comparison.agrees
    True
    """

def draw(
    graph: GraphSource,
    output: str | PathLike[str] | None = None,
    *,
    adjust: str | Iterable[str] | None = None,
    recommended: bool = False,
    treatment: str | Iterable[str] | None = None,
    outcome: str | None = None,
    effect: str = "total",
    horizon: int | None = None,
) -> Drawing:
    """Draw a graph with its causal and biasing paths, and what some controls do to them.

    Parameters
    ----------
    graph : Graph, Model or path
        The causal graph, or a graph or model file.
    output : str or path, optional
        A file to write. Its ending picks the format: svg, png, pdf, dot or mmd.
    adjust : str | Iterable[str], optional
        Show what these controls block and open.
    recommended : bool, default False
        Show what the recommended controls block.
    treatment : str | Iterable[str], optional
        The cause, or several. Default: the graph's.
    outcome : str, optional
        The node on which the effect is measured. Default: the graph's.
    effect : {'total', 'direct'}, default 'total'
        Which effect.
    horizon : int, optional
        How many periods after the treatment its effect is counted for. Default: the longest declared
        delay.

    Returns
    -------
    Drawing
        The picture, which shows in a notebook and can be saved.

    Examples
    --------
    >>> import causal_dag as cd
    >>> drawing = cd.draw("graphs/m_bias.yaml", adjust="brand_survey")
    >>> b"link opened by a collider" in drawing.render("svg")
    True
    """

@overload
def estimate(
    graph: GraphSource,
    data: object,
    treatment: str | Iterable[str] | None = None,
    outcome: str | Iterable[str] | None = None,
    *,
    effect: str = "total",
    horizon: int | None = None,
    mediator: str | Iterable[str] = (),
    at: Mapping[str, Any] | None = None,
    estimand: str = "ate",
    include: str | Iterable[str] = (),
    exclude: str | Iterable[str] = (),
    prefer: str = "precise",
    adjust: str | Iterable[str] | None = None,
    allow_biased: bool = False,
    method: str = "auto",
    errors: str | None = None,
    lags: int | None = None,
    period_effects: bool = False,
    instrument: str | Iterable[str] = (),
    terms: str | Iterable[str] = (),
    smooth: str | None = None,
    draws: int = 400,
    seed: int = 0,
    level: float = 0.95,
    learner: str | BaseEstimator | None = None,
    propensity_learner: str | BaseEstimator | None = None,
    outcome_learner: str | BaseEstimator | None = None,
    folds: int | None = None,
    trim: float | None = None,
    family: str | None = None,
    interactions: str | Iterable[str] | None = None,
    borrow: str | None = None,
    row_weights: str | None = None,
    censoring_weights: bool = False,
    propensity_adjust: str | Iterable[str] | None = None,
    outcome_adjust: str | Iterable[str] | None = None,
    matches: int = 1,
    bias_correction: bool | None = None,
    replacement: bool = True,
    caliper: float | None = None,
    scale: str = "probability",
    exact: str | Iterable[str] = (),
    forbid: str | PathLike[str] | Iterable[Any] = (),
    ties: str = "share",
    distance: str | None = None,
    covariance: str = "full",
    fit_to: str | None = None,
    scenario: str | Mapping[str, Any] | Iterable[str | Mapping[str, Any]] = (),
    against: str | Mapping[str, Any] | Iterable[str | Mapping[str, Any]] = (),
    degree: int | None = None,
    crosscheck: bool = False,
    control: str | None = None,
    treated: str | None = None,
    drop_mixed: bool = False,
    time: str | None = None,
    unit: str | None = None,
    missing: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    sheet: str | None = None,
) -> Estimate:
    """Estimate an effect from a table, with the controls that the graph calls for.

    Parameters
    ----------
    graph : Graph, Model or path
        The causal graph, or a graph or model file.
    data : DataFrame or path
        A pandas or polars frame, which is never changed, or a CSV, Excel or Parquet file.
    treatment : str | Iterable[str], optional
        The cause, or several. Default: the graph's.
    outcome : str | Iterable[str], optional
        The node on which the effect is measured, or several. Default: the graph's.
    effect : str, default 'total'
        Which effect. One of 'total', 'direct', 'natural_direct', 'total_natural_direct',
        'natural_indirect', 'pure_natural_indirect', 'controlled_direct'.
    horizon : int, optional
        How many periods after the treatment its effect is counted for. Default: the longest declared
        delay.
    mediator : str | Iterable[str], optional
        The mediators of a natural or controlled effect. Default: all.
    at : Mapping[str, Any], optional
        Where a controlled direct effect holds a mediator.
    estimand : {'ate', 'att'}, default 'ate'
        Whether the effect is averaged over all rows (ate) or over the treated (att).
    include : str | Iterable[str], optional
        Controls that the set must hold.
    exclude : str | Iterable[str], optional
        Controls that the set must not hold. A bare name excludes every period of a series.
    prefer : {'precise', 'smallest', 'cheapest'}, default 'precise'
        Which valid set to use: the most precise, the one with the fewest nodes, or the one whose nodes
        cost least.
    adjust : str | Iterable[str], optional
        Your own controls; "" for none. Default: the recommended set.
    allow_biased : bool, default False
        Fit an invalid `adjust`, and label it biased.
    method : str, default 'auto'
        The estimator. One of 'auto', 'regression', 'spline', 'logistic', 'poisson', 'iv', 'frontdoor',
        'g_formula', 'msm', 'standardization', 'ipw', 'aipw', 'propensity_matching',
        'mahalanobis_matching', 'genetic_matching', 'forest_matching'.
    errors : str, optional
        The kind of standard errors. One of 'classical', 'hc1', 'hc3', 'newey-west', 'ewc', 'cluster',
        'cr2'. Default: the method's.
    lags : int, optional
        How many earlier periods of the outcome, the treatment and the controls to add as controls,
        where the graph allows. Default: 1 for auto, else 0.
    period_effects : bool, default False
        In a panel, also absorb an effect for each period.
    instrument : str | Iterable[str], optional
        The instruments for iv. Default: the graph's.
    terms : str | Iterable[str], optional
        Powers and products of controls, as in age^2,age*income.
    smooth : {'additive', 'tensor'}, optional
        Whether spline smooths each control by itself, or up to four of them together. Default:
        additive.
    draws : int, default 400
        Draws from the posterior, where the graph has curves.
    seed : int, default 0
        Fixes every random draw.
    level : float, default 0.95
        The confidence level of every interval.
    learner : {'linear', 'forest', 'boosting', 'ftrl'} | BaseEstimator, optional
        The learner for the models of treatment and outcome. In Python, also any scikit-learn estimator.
        Default: linear.
    propensity_learner : {'linear', 'forest', 'boosting', 'ftrl'} | BaseEstimator, optional
        The learner for the model of treatment alone.
    outcome_learner : {'linear', 'forest', 'boosting', 'ftrl'} | BaseEstimator, optional
        The learner for the model of the outcome alone.
    folds : int, optional
        The number of folds for cross-fitting. A unit's rows share a fold. Default: 1 if linear, else 5.
    trim : float, optional
        Leave out rows whose propensity is this close to 0 or 1, in place of the automatic rule on
        overlap.
    family : {'linear', 'logistic', 'poisson'}, optional
        The form of the outcome's model, for standardization and aipw. Default: by its values.
    interactions : str | Iterable[str], optional
        Controls along which standardization lets the effect vary. Default: all.
    borrow : {'effects', 'outcomes'}, optional
        For a control with over 100 labels: what a label that occurs in only one group takes from
        similar labels. Borrowing outcomes leaves a little confounding. Default: effects.
    row_weights : str, optional
        The column that says how much each row counts.
    censoring_weights : bool, default False
        Let the rows that have an outcome stand for those that lack it.
    propensity_adjust : str | Iterable[str], optional
        The controls of the model of treatment alone. Default: the estimate's.
    outcome_adjust : str | Iterable[str], optional
        The controls of the model of the outcome alone. Default: the estimate's.
    matches : int, default 1
        How many matches each row gets.
    bias_correction : bool, optional
        Correct inexact matches by the textbook's linear regression, or not at all. Default: by a
        regression with curves.
    replacement : bool, default True
        Whether an untreated row may serve as a match more than once. To forbid that, the `estimand`
        must be att. Default: yes.
    caliper : float, optional
        The widest gap in propensity that a match may have, in standard deviations. The usual choice is
        0.2 on the logit `scale`. Rows with no match are dropped.
    scale : {'probability', 'logit'}, default 'probability'
        The scale of the propensity, as a distance and in the `caliper`.
    exact : str | Iterable[str], optional
        Controls on which matches must agree.
    forbid : str | PathLike[str] | Iterable[Any], optional
        Pairs of units, or of rows counted from 0, that may not be matched: a table with the columns
        first and second.
    ties : {'share', 'first'}, default 'share'
        Whether equally near matches share the weight, or the first in the table wins.
    distance : {'mahalanobis', 'mixed'}, optional
        The distance for mahalanobis_matching. The mixed one uses Jaccard's for labels and sets, and is
        the default where a control is a set.
    covariance : {'full', 'pooled'}, default 'full'
        The covariance in the Mahalanobis distance: that of all rows, or the one pooled within the two
        groups.
    fit_to : {'treatment', 'outcome'}, optional
        What the matching score or forest predicts. By default, propensity_matching predicts the
        treatment and forest_matching the outcome.
    scenario : str | Mapping[str, Any] | Iterable[str | Mapping[str, Any]], optional
        What to set the treatments to: values or rules, as in "a0 = 1, a1 = l1".
    against : str | Mapping[str, Any] | Iterable[str | Mapping[str, Any]], optional
        The scenario to compare with. Default: the table as it was.
    degree : int, optional
        The highest degree of the curves and products in g_formula and msm; 1 for straight lines.
        Default: 4 for g_formula and 2 for msm, as far as the rows allow.
    each : bool, default False
        Fit each treatment with its own controls.
    crosscheck : bool, default False
        Set DoWhy's and pgmpy's answers beside ours.
    control : str, optional
        The treatment's control arm, where it has labels.
    treated : str, optional
        The one arm to compare with the control.
    drop_mixed : bool, default False
        Leave out units that had both kinds of treatment.
    time : str, optional
        The column of dates or periods, or "none" to take rows as independent. Default: found in the
        table.
    unit : str, optional
        The column of a panel's regions, or of a log's users.
    missing : {'drop', 'zero'}, optional
        What to do with empty cells. Default: refuse.
    encoding : str, optional
        The file's text encoding.
    decimal : {'.', ','}, optional
        The decimal mark, where the file leaves it open.
    date_order : {'dmy', 'mdy', 'ymd'}, optional
        The order of day, month and year, where the dates leave it open.
    sheet : str, optional
        The sheet of a workbook.

    Returns
    -------
    Estimate
        The effect and its interval. With ``each`` or several channels, an `EachEstimate`. With several
        outcomes, or a treatment with several arms, a table of `Effects`.

    Examples
    --------
    >>> import causal_dag as cd
    >>> model = cd.load_model("simulations/paid_search.yaml")  # The true effect is 2.
    >>> fit = cd.estimate("graphs/paid_search.yaml", model.sample(1000, seed=1))
    >>> sorted(fit.adjustment)
    ['organic_search', 'search_queries']
    >>> fit.interval[0] < 2 < fit.interval[1] < fit.naive
    True
    """

@overload
def estimate(
    graph: GraphSource,
    data: object,
    treatment: str | Iterable[str] | None = None,
    outcome: str | Iterable[str] | None = None,
    *,
    effect: str = "total",
    horizon: int | None = None,
    mediator: str | Iterable[str] = (),
    at: Mapping[str, Any] | None = None,
    estimand: str = "ate",
    include: str | Iterable[str] = (),
    exclude: str | Iterable[str] = (),
    prefer: str = "precise",
    adjust: str | Iterable[str] | None = None,
    allow_biased: bool = False,
    method: str = "auto",
    errors: str | None = None,
    lags: int | None = None,
    period_effects: bool = False,
    instrument: str | Iterable[str] = (),
    terms: str | Iterable[str] = (),
    smooth: str | None = None,
    draws: int = 400,
    seed: int = 0,
    level: float = 0.95,
    learner: str | BaseEstimator | None = None,
    propensity_learner: str | BaseEstimator | None = None,
    outcome_learner: str | BaseEstimator | None = None,
    folds: int | None = None,
    trim: float | None = None,
    family: str | None = None,
    interactions: str | Iterable[str] | None = None,
    borrow: str | None = None,
    row_weights: str | None = None,
    censoring_weights: bool = False,
    propensity_adjust: str | Iterable[str] | None = None,
    outcome_adjust: str | Iterable[str] | None = None,
    matches: int = 1,
    bias_correction: bool | None = None,
    replacement: bool = True,
    caliper: float | None = None,
    scale: str = "probability",
    exact: str | Iterable[str] = (),
    forbid: str | PathLike[str] | Iterable[Any] = (),
    ties: str = "share",
    distance: str | None = None,
    covariance: str = "full",
    fit_to: str | None = None,
    scenario: str | Mapping[str, Any] | Iterable[str | Mapping[str, Any]] = (),
    against: str | Mapping[str, Any] | Iterable[str | Mapping[str, Any]] = (),
    degree: int | None = None,
    each: bool,
    crosscheck: bool = False,
    control: str | None = None,
    treated: str | None = None,
    drop_mixed: bool = False,
    time: str | None = None,
    unit: str | None = None,
    missing: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    sheet: str | None = None,
) -> Estimate | EachEstimate | Effects: ...
def export(
    graph: GraphSource,
    data: object = None,
    to: str | None = None,
    output: str | PathLike[str] | None = None,
    *,
    treatment: str | Iterable[str] | None = None,
    outcome: str | None = None,
    horizon: int | None = None,
    exclude: str | Iterable[str] = (),
    kpi: str | None = None,
    force: bool = False,
    control: str | None = None,
    treated: str | None = None,
    drop_mixed: bool = False,
    time: str | None = None,
    unit: str | None = None,
    missing: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    sheet: str | None = None,
) -> Export:
    """Hand the treatments, as the channels of one joint model, to Meridian, PyMC-Marketing or Robyn.

    The controls are those under which the most channels get their total effect.

    Parameters
    ----------
    graph : Graph, Model or path
        The causal graph, or a graph or model file.
    data : DataFrame or path, optional
        A table to lay out for the tool.
    treatment : str | Iterable[str], optional
        The channels. Default: the graph's.
    outcome : str, optional
        The node on which the effect is measured. Default: the graph's.
    horizon : int, optional
        How many periods after the treatment its effect is counted for. Default: the longest declared
        delay.
    exclude : str | Iterable[str], optional
        Controls that the model must not hold.
    to : {'meridian', 'pymc-marketing', 'robyn'}, optional
        The media-mix tool.
    kpi : {'revenue', 'conversions'}, optional
        Whether the outcome is money or a count. Default: by its name.
    output : str | PathLike[str], optional
        The folder in which to write the files. Default: write nothing.
    force : bool, default False
        Replace files there that were edited, or are not ours.
    control : str, optional
        The treatment's control arm, where it has labels.
    treated : str, optional
        The one arm to compare with the control.
    drop_mixed : bool, default False
        Leave out units that had both kinds of treatment.
    time : str, optional
        The column of dates or periods, or "none" to take rows as independent. Default: found in the
        table.
    unit : str, optional
        The column of a panel's regions, or of a log's users.
    missing : {'drop', 'zero'}, optional
        What to do with empty cells. Default: refuse.
    encoding : str, optional
        The file's text encoding.
    decimal : {'.', ','}, optional
        The decimal mark, where the file leaves it open.
    date_order : {'dmy', 'mdy', 'ymd'}, optional
        The order of day, month and year, where the dates leave it open.
    sheet : str, optional
        The sheet of a workbook.

    Returns
    -------
    Export
        The controls, the tool's settings and table, and what each channel's coefficient will mean.

    Raises
    ------
    NotIdentifiedError
        If every channel would be biased, whatever the controls, and none has an experiment.
    DataError
        If the tool would refuse the table.

    Examples
    --------
    >>> import causal_dag as cd
    >>> graph = cd.Graph(["price -> tv -> search -> sales", "price, tv -> sales"], outcome="sales")
    >>> result = cd.export(graph, to="robyn", treatment=["tv", "search"])
    >>> result.controls
    ('price',)
    >>> {name: verdict.meaning for name, verdict in result.channels.items()}
    {'search': 'total', 'tv': 'direct'}
    """

def exposure(
    people: object,
    passes: object,
    visits: object,
    *,
    start: str | date | None = None,
    end: str | date | None = None,
    store: str | Iterable[str] = (),
    level: float = 0.95,
    adjust: str | Iterable[str] | None = None,
    learner: str | BaseEstimator = "logistic",
    seed: int = 0,
    time: str | None = None,
    missing: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    person: str | None = None,
    place: str | None = None,
    viewable: str | None = None,
    timezone: str | None = None,
) -> Exposure:
    """Measure the lift in the chance of a store visit, among those who could see an out-of-home ad.

    They are compared with people who passed nearby and could not see it, and who behaved alike before.

    Parameters
    ----------
    people : DataFrame or path
        Everyone to study, with the column ``person`` and, if known, ``segments``.
    passes : DataFrame or path
        Every pass by the ad's site, with the columns ``person``, ``time`` and ``viewable``.
    visits : DataFrame or path
        Visits to the store and to other places, from a week or more before the start, with the columns
        ``person``, ``place`` and ``time``.
    start : str | date
        The campaign's first day.
    end : str | date, optional
        The campaign's last day. Default: that of the passes.
    store : str | Iterable[str], optional
        The places that the ad is for.
    level : float, default 0.95
        The confidence level of every interval.
    adjust : str | Iterable[str], optional
        Columns of the people's table, known before the campaign. Default: segments.
    learner : {'logistic', 'forest', 'boosting'} | BaseEstimator, default 'logistic'
        The learner for the models of exposure and of visits. In Python, also any scikit-learn
        classifier.
    seed : int, default 0
        The seed for the network of people, the folds and the draws of matches.
    time : str, optional
        The column of times, in the passes and the visits. Default: time.
    missing : {'drop'}, optional
        What to do with empty cells. Default: refuse.
    encoding : str, optional
        The file's text encoding.
    decimal : {'.', ','}, optional
        The decimal mark, where the file leaves it open.
    date_order : {'dmy', 'mdy', 'ymd'}, optional
        The order of day, month and year, where the dates leave it open.
    person : str, optional
        The column of people's IDs, in all three tables. Default: person.
    place : str, optional
        The column of places, in the visits. Default: place.
    viewable : str, optional
        The column that says whether the ad could be seen on a pass. Default: viewable.
    timezone : str, optional
        The time zone of the city, and of times written without one, as in Europe/Paris.

    Returns
    -------
    Exposure
        The lift and its interval, a placebo test, and the lift by exposures and by time.

    Examples
    --------
    >>> import causal_dag as cd
    >>> city = cd.city(people=1000, seed=1)
    >>> lift = cd.exposure(city.people, city.passes, city.visits, start=city.start, store=city.store)
    >>> lift.interval[0] < city.true_lift < lift.interval[1]
    True
    """

def fit(
    graph: GraphSource,
    data: object,
    *,
    draws: int = 2000,
    seed: int = 0,
    level: float = 0.95,
    holdout: int | None = None,
    horizon: int | None = None,
    time: str | None = None,
    unit: str | None = None,
    missing: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    sheet: str | None = None,
) -> Fit | GraphFit:
    """Fit a graph's equations to a table, and give each channel's return or any intervention's effect.

    Parameters
    ----------
    graph : Graph, Model or path
        A causal graph with an ``outcome``, or its file.
    data : DataFrame or path
        A row for each period, or for each unit and period. With no channels, a row for each person.
    draws : int, default 2000
        Draws from the posterior, over all chains.
    seed : int, default 0
        Fixes every random draw.
    level : float, default 0.95
        The confidence level of every interval.
    holdout : int, optional
        Also predict this many last stretches of the table, each from a fit to what came before.
    horizon : int, optional
        The periods in each stretch of `holdout`. Default: a quarter of a year.
    time : str, optional
        The column of dates or periods, or "none" to take rows as independent. Default: found in the
        table.
    unit : str, optional
        The column of a panel's regions, or of a log's users.
    missing : {'drop', 'zero'}, optional
        What to do with empty cells. Default: refuse.
    encoding : str, optional
        The file's text encoding.
    decimal : {'.', ','}, optional
        The decimal mark, where the file leaves it open.
    date_order : {'dmy', 'mdy', 'ymd'}, optional
        The order of day, month and year, where the dates leave it open.
    sheet : str, optional
        The sheet of a workbook.

    Returns
    -------
    Fit
        Or, where the graph has no ``channels``, a `GraphFit`, whose ``effect`` is by the g-formula.

    Examples
    --------
    >>> import causal_dag as cd
    >>> model = cd.load_model("docs/examples/media_model.yaml")
    >>> fitted = cd.fit(model, model.sample(104, seed=1), draws=200)
    >>> fitted.roas["tv"].status
    'identified'
    >>> fitted.roas["tv"].indirect.value > 0
    True
    """

def examples(directory: str | PathLike[str] | None = None) -> Gallery:
    """List the example graphs and models with their lessons, or copy them to a folder.

    Parameters
    ----------
    directory : str or path, optional
        The folder to copy them to. No file is ever overwritten.

    Returns
    -------
    Gallery
        Each example's name, lesson and files.

    Examples
    --------
    >>> import tempfile
    >>> import causal_dag as cd
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     gallery = cd.examples(folder)
    >>> "graphs/m_bias.yaml" in gallery.copied
    True
    """

@overload
def check(
    graph: GraphSource,
    adjust: str | Iterable[str] | None = None,
    treatment: str | Iterable[str] | None = None,
    outcome: str | None = None,
    effect: str = "total",
    *,
    horizon: int | None = None,
    explain: bool = False,
    n: int | None = None,
) -> Check:
    """Judge a list of controls or, with ``regression``, every coefficient of one regression.

    Parameters
    ----------
    graph : Graph, Model or path
        The causal graph, or a graph or model file. A linear model also gives the regression's exact limit,
        bias and standard error.
    treatment : str | Iterable[str], optional
        The cause, or several. Default: the graph's.
    outcome : str, optional
        The node on which the effect is measured. Default: the graph's.
    effect : {'total', 'direct'}, default 'total'
        Which effect.
    horizon : int, optional
        How many periods after the treatment its effect is counted for. Default: the longest declared
        delay.
    adjust : str | Iterable[str], optional
        Your controls. Default: none.
    regression : str | Iterable[str], optional
        All regressors of one model: say what each coefficient means.
    explain : bool, default False
        Show every node's role and the paths.
    n : int, optional
        The rows behind a standard error, in a linear model. Default: 156.

    Returns
    -------
    Check
        Whether the list is valid, why not, and the smallest repair. With ``regression``, an `Audit`. With
        several channels, an `EachCheck`.

    Examples
    --------
    >>> import causal_dag as cd
    >>> cd.check("graphs/paid_search.yaml", adjust="search_queries").valid
    True
    >>> sorted(cd.check("graphs/paid_search.yaml").repair.add)
    ['search_queries']
    """

@overload
def check(
    graph: GraphSource,
    adjust: str | Iterable[str] | None = None,
    treatment: str | Iterable[str] | None = None,
    outcome: str | None = None,
    effect: str = "total",
    *,
    horizon: int | None = None,
    regression: str | Iterable[str] | None,
    explain: bool = False,
    n: int | None = None,
) -> EachCheck | Audit: ...
@overload
def identify(
    graph: GraphSource,
    treatment: str | Iterable[str] | None = None,
    outcome: str | None = None,
    effect: str = "total",
    *,
    horizon: int | None = None,
    mediator: str | Iterable[str] = (),
    at: Mapping[str, Any] | None = None,
    include: str | Iterable[str] = (),
    exclude: str | Iterable[str] = (),
    prefer: str = "precise",
    level: float = 0.95,
    n: int | None = None,
    explain: bool = False,
    max_sets: int | None = None,
) -> Identification:
    """Find what to adjust for or, where nothing will do, why and what else leads to the effect.

    Several treatments are set together, unless ``each`` asks for one answer apiece. Several channels
    always get one apiece.

    Parameters
    ----------
    graph : Graph, Model or path
        The causal graph, or a graph or model file. A linear model also ranks the valid sets by their
        standard error.
    treatment : str | Iterable[str], optional
        The cause, or several. Default: the graph's.
    outcome : str, optional
        The node on which the effect is measured. Default: the graph's.
    effect : str, default 'total'
        Which effect. One of 'total', 'direct', 'natural_direct', 'total_natural_direct',
        'natural_indirect', 'pure_natural_indirect', 'controlled_direct'.
    horizon : int, optional
        How many periods after the treatment its effect is counted for. Default: the longest declared
        delay.
    mediator : str | Iterable[str], optional
        The mediators of a natural or controlled effect. Default: all.
    at : Mapping[str, Any], optional
        Where a controlled direct effect holds a mediator.
    each : bool, default False
        Give each treatment its own set.
    include : str | Iterable[str], optional
        Controls that the set must hold.
    exclude : str | Iterable[str], optional
        Controls that the set must not hold. A bare name excludes every period of a series.
    prefer : {'precise', 'smallest', 'cheapest'}, default 'precise'
        Which valid set to use: the most precise, the one with the fewest nodes, or the one whose nodes
        cost least.
    level : float, default 0.95
        The confidence level of the simulated bias, on the page of a model that is not linear.
    n : int, optional
        The rows behind a standard error, in a linear model. Default: 156.
    explain : bool, default False
        Show every node's role, the paths and the other routes.
    max_sets : int, optional
        How many minimal sets to list.

    Returns
    -------
    Identification
        The valid adjustment sets, and each node's role. With ``each`` or several channels, an
        `EachIdentification`. For a natural or controlled effect, a `MediationIdentification`.

    Examples
    --------
    >>> import causal_dag as cd
    >>> found = cd.identify("graphs/paid_search.yaml")
    >>> sorted(found.recommended)
    ['organic_search', 'search_queries']
    >>> [sorted(names) for names in found.minimal_sets()]
    [['search_queries']]
    """

@overload
def identify(
    graph: GraphSource,
    treatment: str | Iterable[str] | None = None,
    outcome: str | None = None,
    effect: str = "total",
    *,
    horizon: int | None = None,
    mediator: str | Iterable[str] = (),
    at: Mapping[str, Any] | None = None,
    each: bool,
    include: str | Iterable[str] = (),
    exclude: str | Iterable[str] = (),
    prefer: str = "precise",
    level: float = 0.95,
    n: int | None = None,
    explain: bool = False,
    max_sets: int | None = None,
) -> Identification | EachIdentification | MediationIdentification: ...
def implications(graph: GraphSource, *, most: int = 50) -> Implications:
    """List the independences that data can test, and the edges whose direction they cannot.

    Parameters
    ----------
    graph : Graph, Model or path
        The causal graph, or a graph or model file.
    most : int, default 50
        How many independences to list.

    Returns
    -------
    Implications
        The independences, and the reversible edges.

    Examples
    --------
    >>> import causal_dag as cd
    >>> implied = cd.implications(cd.Graph("a -> b -> c"))
    >>> [(each.x, each.y, sorted(each.given)) for each in implied.independencies()]
    [('a', 'c', ['b'])]
    """

def convert(graph: GraphSource, output: str | PathLike[str] | None = None, *, to: str | None = None) -> str:
    """Write a graph as YAML, dagitty text or DOT. Each reads back as the same graph.

    Parameters
    ----------
    graph : Graph, Model or path
        The causal graph, or a graph or model file.
    output : str | PathLike[str], optional
        A file to write.
    to : {'yaml', 'dagitty', 'dot'}, optional
        The format. Default: by the output's ending, or else yaml.

    Returns
    -------
    str
        The text, whether or not it was also written to ``output``.

    Examples
    --------
    >>> import causal_dag as cd
    >>> print(cd.convert(cd.Graph("spend -> sales"), to="dagitty"), end="")
    dag {
    sales
    spend
    spend -> sales
    }
    """

def to_dowhy(
    graph: GraphSource,
    data: object,
    treatment: str | Iterable[str] | None = None,
    outcome: str | None = None,
    *,
    control: str | None = None,
    treated: str | None = None,
    drop_mixed: bool = False,
    time: str | None = None,
    unit: str | None = None,
    missing: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    sheet: str | None = None,
) -> Any:
    """Hand a graph and its data over to DoWhy.

    Parameters
    ----------
    graph : Graph, Model or path
        The causal graph, or a graph or model file.
    data : DataFrame or path
        A table, which is read as `estimate` reads it.
    treatment : str | Iterable[str], optional
        The cause, or several. Default: the graph's.
    outcome : str, optional
        The node on which the effect is measured. Default: the graph's.
    control : str, optional
        The treatment's control arm, where it has labels.
    treated : str, optional
        The one arm to compare with the control.
    drop_mixed : bool, default False
        Leave out units that had both kinds of treatment.
    time : str, optional
        The column of dates or periods, or "none" to take rows as independent. Default: found in the
        table.
    unit : str, optional
        The column of a panel's regions, or of a log's users.
    missing : {'drop', 'zero'}, optional
        What to do with empty cells. Default: refuse.
    encoding : str, optional
        The file's text encoding.
    decimal : {'.', ','}, optional
        The decimal mark, where the file leaves it open.
    date_order : {'dmy', 'mdy', 'ymd'}, optional
        The order of day, month and year, where the dates leave it open.
    sheet : str, optional
        The sheet of a workbook.

    Returns
    -------
    dowhy.CausalModel

    Examples
    --------
    >>> import causal_dag as cd
    >>> model = cd.load_model("simulations/confounder.yaml")
    >>> type(cd.to_dowhy(model, model.sample(100, seed=1))).__name__
    'CausalModel'
    """

@overload
def lift(
    data: object,
    *,
    outcome: str | None = None,
    treated: str | int | Iterable[Any] = (),
    start: Any = (),
    end: Any | None = None,
    cost: float | None = None,
    donors: str | int | Iterable[Any] | None = None,
    exclude: str | int | Iterable[Any] = (),
    level: float = 0.95,
    method: str = "auto",
    align: str | None = None,
    trend: bool = False,
    drift: str = "graded",
    time: str | None = None,
    unit: str | None = None,
    missing: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    sheet: str | None = None,
) -> Lift:
    """Measure what a campaign added in the units that had it, against those that did not.

    Give at least ``unit``, ``outcome`` and ``treated``. Unless that is a 0/1 column, give ``start`` too:
    the campaign's first period, or a mapping from units to theirs.

    Parameters
    ----------
    data : DataFrame or path
        A row for each unit and period, in a pandas or polars frame or a CSV, Excel or Parquet file.
    outcome : str, optional
        The column that the campaign should raise.
    treated : str | int | Iterable[Any], optional
        The units that had the campaign, or a 0/1 column that marks it.
    start : Any, optional
        The campaign's first period. For staggered starts, give each unit its own.
    end : Any, optional
        The last period to count. A month, a quarter or a year counts whole. Default: the table's last.
    cost : float, optional
        The whole campaign's cost, for ROAS. Spend withheld is negative.
    duration : int, optional
        In place of `start`: what could a campaign of this many periods detect?
    choose : int, optional
        In place of `start`: pick this many units for a test, counting any that are `treated`.
    donors : str | int | Iterable[Any], optional
        The only units to compare with. Default: all untreated.
    exclude : str | int | Iterable[Any], optional
        Units to leave out.
    level : float, default 0.95
        The confidence level of every interval.
    method : {'auto', 'did', 'prepost', 'synthetic_control'}, default 'auto'
        How to predict the treated units.
    align : {'shift', 'ratio'}, optional
        Whether each donor is shifted or scaled to the treated units' level in the history. Default: the
        method's.
    trend : bool, default False
        Carry the history's trend in the gap through the campaign.
    drift : {'graded', 'pretest'}, default 'graded'
        Widen the interval for a drift by degrees, or only once a test suspects one.
    time : str, optional
        The dates or periods. Default: found in the table.
    unit : str, optional
        The stores or regions.
    missing : {'drop', 'zero'}, optional
        What to do with empty cells. Default: refuse.
    encoding : str, optional
        The file's text encoding.
    decimal : {'.', ','}, optional
        The decimal mark, where the file leaves it open.
    date_order : {'dmy', 'mdy', 'ymd'}, optional
        The order of day, month and year, where the dates leave it open.
    sheet : str, optional
        The sheet of a workbook.

    Returns
    -------
    Lift
        The lift and its interval. With ``duration``, a `LiftPlan`: the smallest lift that a campaign of that
        many periods could detect. With ``choose``, that plan is for the ``treated`` units that were picked.

    Examples
    --------
    >>> import causal_dag as cd
    >>> geos = cd.load_model("simulations/geo_campaign.yaml").sample(112, seed=1)
    >>> fit = cd.lift(geos, unit="geo", outcome="sales", treated="campaign", level=0.9)
    >>> 0 < fit.interval[0] < fit.value < fit.interval[1] < fit.naive
    True
    """

@overload
def lift(
    data: object,
    *,
    outcome: str | None = None,
    treated: str | int | Iterable[Any] = (),
    start: Any = (),
    end: Any | None = None,
    cost: float | None = None,
    duration: int | None,
    donors: str | int | Iterable[Any] | None = None,
    exclude: str | int | Iterable[Any] = (),
    level: float = 0.95,
    method: str = "auto",
    align: str | None = None,
    trend: bool = False,
    drift: str = "graded",
    time: str | None = None,
    unit: str | None = None,
    missing: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    sheet: str | None = None,
) -> LiftPlan: ...
@overload
def lift(
    data: object,
    *,
    outcome: str | None = None,
    treated: str | int | Iterable[Any] = (),
    start: Any = (),
    end: Any | None = None,
    cost: float | None = None,
    duration: int | None = None,
    choose: int | None,
    donors: str | int | Iterable[Any] | None = None,
    exclude: str | int | Iterable[Any] = (),
    level: float = 0.95,
    method: str = "auto",
    align: str | None = None,
    trend: bool = False,
    drift: str = "graded",
    time: str | None = None,
    unit: str | None = None,
    missing: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    sheet: str | None = None,
) -> LiftChoice: ...
@overload
def plan(
    fitted: Fit | str | PathLike[str],
    *,
    budget: float | str | None = None,
    marginal_roas: float | None = None,
    target: float | str | None = None,
    bounds: Mapping[str, Any] | None = None,
    max_change: float = 0.3,
    by_unit: bool = False,
    certainty: float = 0.85,
    periods: int | None = None,
    start: Any | None = None,
    end: Any | None = None,
    units: str | Iterable[str] | None = None,
    scenario: Any | None = None,
    test_periods: int | None = None,
    level: float | None = None,
    missing: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    sheet: str | None = None,
) -> Plan:
    """Find how to spend, or judge a plan of your own, against today's.

    By default it splits the table's own budget over the table's periods, and moves each channel by at most
    30%. It moves money only as far as the evidence carries.

    Parameters
    ----------
    fitted : Fit or path
        What `fit` gave, or its file.
    budget : float | str, optional
        The total to split: an amount, or a change such as +10%. Default: today's.
    marginal_roas : float, optional
        Leave the budget free, and spend as long as the next unit returns this much.
    target : float | str, optional
        Find the least budget with an even chance of this total of the outcome, or of a change such as
        +2%.
    bounds : Mapping[str, Any], optional
        A channel's least and most spend, as in tv=50k..80k or tv=-10%..+50%. One value fixes it, and an
        end that is left out follows `max_change`.
    max_change : float, default 0.3
        The share by which a channel with no `bounds` may rise or fall.
    by_unit : bool, default False
        Move money between units too.
    certainty : float, default 0.85
        The chance of a gain that it takes to move money. At 0.5, the expected gain is the highest.
    periods : int, optional
        Plan this many periods after the table's end. Today's plan is then the spend of a year before.
        Default: the table's own periods.
    start : Any, optional
        The first date or period of the table to plan.
    end : Any, optional
        The last date or period of the table to plan.
    units : str | Iterable[str], optional
        The units to plan. Default: all.
    scenario : Any, optional
        Judge this plan, and seek none: changes such as 'tv *= 1.2', or a table of planned spend.
    next_test : bool, default False
        Rank the channels by what an experiment would gain through a better plan.
    test_periods : int, optional
        The length of that experiment. Default: the best of 4, 8 and 13 weeks.
    level : float, optional
        The level of every interval. Default: the fit's.
    missing : {'drop', 'zero'}, optional
        What to do with empty cells. Default: refuse.
    encoding : str, optional
        The file's text encoding.
    decimal : {'.', ','}, optional
        The decimal mark, where the file leaves it open.
    date_order : {'dmy', 'mdy', 'ymd'}, optional
        The order of day, month and year, where the dates leave it open.
    sheet : str, optional
        The sheet of a workbook.

    Returns
    -------
    Plan or NextTests
        The latter with ``next_test``.

    Examples
    --------
    >>> import causal_dag as cd
    >>> model = cd.load_model("docs/examples/media_model.yaml")
    >>> fitted = cd.fit(model, model.sample(104, seed=1), draws=200)
    >>> plan = cd.plan(fitted, budget="+10%", bounds={"tv": "0%"})
    >>> plan.held
    {'tv': 'fixed'}
    >>> cd.plan(fitted, scenario="search *= 1.2").gain.value > 0
    True
    """

@overload
def plan(
    fitted: Fit | str | PathLike[str],
    *,
    budget: float | str | None = None,
    marginal_roas: float | None = None,
    target: float | str | None = None,
    bounds: Mapping[str, Any] | None = None,
    max_change: float = 0.3,
    by_unit: bool = False,
    certainty: float = 0.85,
    periods: int | None = None,
    start: Any | None = None,
    end: Any | None = None,
    units: str | Iterable[str] | None = None,
    scenario: Any | None = None,
    next_test: bool,
    test_periods: int | None = None,
    level: float | None = None,
    missing: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    sheet: str | None = None,
) -> Plan | NextTests: ...
def rehearse(
    graph: GraphSource,
    data: object,
    treatment: str | Iterable[str] | None = None,
    outcome: str | None = None,
    *,
    plant: float | None = None,
    sizes: int | Iterable[int] | None = None,
    replications: int | None = None,
    seed: int | None = None,
    save: str | PathLike[str] | None = None,
    width: float | None = None,
    power: float | None = None,
    all_measures: bool = False,
    effect: str = "total",
    horizon: int | None = None,
    estimand: str = "ate",
    include: str | Iterable[str] = (),
    exclude: str | Iterable[str] = (),
    prefer: str = "precise",
    adjust: str | Iterable[str] | None = None,
    allow_biased: bool = False,
    method: str = "auto",
    errors: str | None = None,
    lags: int | None = None,
    period_effects: bool = False,
    instrument: str | Iterable[str] = (),
    terms: str | Iterable[str] = (),
    smooth: str | None = None,
    draws: int = 400,
    level: float = 0.95,
    learner: str | BaseEstimator | None = None,
    propensity_learner: str | BaseEstimator | None = None,
    outcome_learner: str | BaseEstimator | None = None,
    folds: int | None = None,
    trim: float | None = None,
    family: str | None = None,
    interactions: str | Iterable[str] | None = None,
    borrow: str | None = None,
    matches: int = 1,
    bias_correction: bool | None = None,
    replacement: bool = True,
    caliper: float | None = None,
    scale: str = "probability",
    exact: str | Iterable[str] = (),
    forbid: str | PathLike[str] | Iterable[Any] = (),
    ties: str = "share",
    distance: str | None = None,
    covariance: str = "full",
    fit_to: str | None = None,
    control: str | None = None,
    treated: str | None = None,
    drop_mixed: bool = False,
    time: str | None = None,
    unit: str | None = None,
    missing: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    sheet: str | None = None,
    workers: int | None = None,
    progress: bool = True,
) -> Rehearsal:
    """Fit a model of the graph to a table, plant a known effect, and study the estimators on it.

    Parameters
    ----------
    graph : Graph, Model or path
        The causal graph, or a graph or model file.
    data : DataFrame or path
        A pandas or polars frame, which is never changed, or a CSV, Excel or Parquet file.
    progress : bool, default True
        Whether to show a progress bar in a terminal.
    plant : float, optional
        The true effect. Default: the adjusted estimate, or a channel's fitted effect.
    sizes : int | Iterable[int], optional
        Rows, or a panel's periods. Default: your n, 2n and 4n.
    replications : int, optional
        Samples of each size. Default: 500, or fewer for a large table or for curves.
    seed : int, optional
        Fixes every draw. Default: 1.
    save : str | PathLike[str], optional
        Write the fitted model, for study to run.
    width : float, optional
        Find the n that gives intervals this wide.
    power : float, optional
        Find the n that gives this power. Default: 0.8, if no width is given.
    all_measures : bool, default False
        Print every measure with its Monte Carlo error.
    treatment : str | Iterable[str], optional
        The cause, or several. Default: the graph's.
    outcome : str, optional
        The node on which the effect is measured. Default: the graph's.
    effect : {'total', 'direct'}, default 'total'
        Which effect.
    horizon : int, optional
        How many periods after the treatment its effect is counted for. Default: the longest declared
        delay.
    estimand : {'ate', 'att'}, default 'ate'
        Whether the effect is averaged over all rows (ate) or over the treated (att).
    include : str | Iterable[str], optional
        Controls that the set must hold.
    exclude : str | Iterable[str], optional
        Controls that the set must not hold. A bare name excludes every period of a series.
    prefer : {'precise', 'smallest', 'cheapest'}, default 'precise'
        Which valid set to use: the most precise, the one with the fewest nodes, or the one whose nodes
        cost least.
    adjust : str | Iterable[str], optional
        Also study your own controls.
    allow_biased : bool, default False
        Fit an invalid `adjust`, and label it biased.
    method : str, default 'auto'
        The estimator. One of 'auto', 'regression', 'spline', 'logistic', 'poisson', 'iv', 'frontdoor',
        'standardization', 'ipw', 'aipw', 'propensity_matching', 'mahalanobis_matching',
        'genetic_matching', 'forest_matching'.
    errors : str, optional
        The kind of standard errors. One of 'classical', 'hc1', 'hc3', 'newey-west', 'ewc', 'cluster',
        'cr2'. Default: the method's.
    lags : int, optional
        How many earlier periods of the outcome, the treatment and the controls to add as controls,
        where the graph allows. Default: 1 for auto, else 0.
    period_effects : bool, default False
        In a panel, also absorb an effect for each period.
    instrument : str | Iterable[str], optional
        The instruments for iv. Default: the graph's.
    terms : str | Iterable[str], optional
        Powers and products of controls, as in age^2,age*income.
    smooth : {'additive', 'tensor'}, optional
        Whether spline smooths each control by itself, or up to four of them together. Default:
        additive.
    draws : int, default 400
        Draws from the posterior, where the graph has curves.
    level : float, default 0.95
        The confidence level of every interval.
    learner : {'linear', 'forest', 'boosting', 'ftrl'} | BaseEstimator, optional
        The learner for the models of treatment and outcome. In Python, also any scikit-learn estimator.
        Default: linear.
    propensity_learner : {'linear', 'forest', 'boosting', 'ftrl'} | BaseEstimator, optional
        The learner for the model of treatment alone.
    outcome_learner : {'linear', 'forest', 'boosting', 'ftrl'} | BaseEstimator, optional
        The learner for the model of the outcome alone.
    folds : int, optional
        The number of folds for cross-fitting. A unit's rows share a fold. Default: 1 if linear, else 5.
    trim : float, optional
        Leave out rows whose propensity is this close to 0 or 1, in place of the automatic rule on
        overlap.
    family : {'linear', 'logistic', 'poisson'}, optional
        The form of the outcome's model, for standardization and aipw. Default: by its values.
    interactions : str | Iterable[str], optional
        Controls along which standardization lets the effect vary. Default: all.
    borrow : {'effects', 'outcomes'}, optional
        For a control with over 100 labels: what a label that occurs in only one group takes from
        similar labels. Borrowing outcomes leaves a little confounding. Default: effects.
    matches : int, default 1
        How many matches each row gets.
    bias_correction : bool, optional
        Correct inexact matches by the textbook's linear regression, or not at all. Default: by a
        regression with curves.
    replacement : bool, default True
        Whether an untreated row may serve as a match more than once. To forbid that, the `estimand`
        must be att. Default: yes.
    caliper : float, optional
        The widest gap in propensity that a match may have, in standard deviations. The usual choice is
        0.2 on the logit `scale`. Rows with no match are dropped.
    scale : {'probability', 'logit'}, default 'probability'
        The scale of the propensity, as a distance and in the `caliper`.
    exact : str | Iterable[str], optional
        Controls on which matches must agree.
    forbid : str | PathLike[str] | Iterable[Any], optional
        Pairs of units, or of rows counted from 0, that may not be matched: a table with the columns
        first and second.
    ties : {'share', 'first'}, default 'share'
        Whether equally near matches share the weight, or the first in the table wins.
    distance : {'mahalanobis', 'mixed'}, optional
        The distance for mahalanobis_matching. The mixed one uses Jaccard's for labels and sets, and is
        the default where a control is a set.
    covariance : {'full', 'pooled'}, default 'full'
        The covariance in the Mahalanobis distance: that of all rows, or the one pooled within the two
        groups.
    fit_to : {'treatment', 'outcome'}, optional
        What the matching score or forest predicts. By default, propensity_matching predicts the
        treatment and forest_matching the outcome.
    control : str, optional
        The treatment's control arm, where it has labels.
    treated : str, optional
        The one arm to compare with the control.
    drop_mixed : bool, default False
        Leave out units that had both kinds of treatment.
    time : str, optional
        The column of dates or periods, or "none" to take rows as independent. Default: found in the
        table.
    unit : str, optional
        The column of a panel's regions, or of a log's users.
    missing : {'drop', 'zero'}, optional
        What to do with empty cells. Default: refuse.
    encoding : str, optional
        The file's text encoding.
    decimal : {'.', ','}, optional
        The decimal mark, where the file leaves it open.
    date_order : {'dmy', 'mdy', 'ymd'}, optional
        The order of day, month and year, where the dates leave it open.
    sheet : str, optional
        The sheet of a workbook.
    workers : int, optional
        Threads to use. Default: one a core.

    Returns
    -------
    Rehearsal
        A study at the table's size and beyond, and the fitted model.

    Examples
    --------
    >>> import causal_dag as cd
    >>> table = cd.simulate("simulations/confounder.yaml", 200, seed=1)
    >>> rehearsal = cd.rehearse("simulations/confounder.yaml", table, plant=0.5, replications=50)
    >>> rehearsal.summary.n.unique().tolist()
    [200, 400, 800]
    >>> round(rehearsal.model.true_effect(), 3)
    0.5
    """

def simulate(
    model: ModelSource,
    n: int = 156,
    seed: int | None = None,
    *,
    parameters: Mapping[str, Any] | None = None,
    do: str | Mapping[str, Any] | Iterable[str | Mapping[str, Any]] = (),
    latent: bool = False,
) -> pd.DataFrame:
    """Simulate a table from a model, perhaps under interventions.

    Parameters
    ----------
    model : Model or path
        The model, or a model file.
    seed : int, optional
        Fixes every draw. Default: a new one, which is reported.
    parameters : Mapping[str, Any], optional
        Change a parameter.
    n : int, default 156
        Rows, or a panel's periods.
    do : str | Mapping[str, Any] | Iterable[str | Mapping[str, Any]], optional
        An intervention: x=1, x+=1, x*=1.1, x[10..20]*=1.1 in a window, or a rule such as x=z>0.
    latent : bool, default False
        Also give the latent nodes.

    Returns
    -------
    pandas.DataFrame
        A column for each node, after any time and unit columns. The seed is in ``.attrs["seed"]``.

    Examples
    --------
    >>> import causal_dag as cd
    >>> data = cd.simulate("simulations/paid_search_simple.yaml", 3, seed=1, do="paid_search = 5")
    >>> data["paid_search"].tolist()
    [5.0, 5.0, 5.0]
    """

def load_study(
    folder: str | PathLike[str],
    *,
    width: float | None = None,
    power: float | None = None,
    all_measures: bool = False,
) -> Study:
    """Open a stored study. It needs neither the model's file nor its Python functions.

    Parameters
    ----------
    folder : path
        What was given to `run_study` as ``out``.
    width : float, optional
        Find the n that gives intervals this wide.
    power : float, optional
        Find the n that gives this power, such as 0.8.
    all_measures : bool, default False
        Print every measure with its Monte Carlo error.

    Returns
    -------
    Study
        If it is unfinished, the replications that all its cells have.

    Examples
    --------
    >>> import tempfile
    >>> import causal_dag as cd
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     made = cd.run_study("simulations/paid_search_simple.yaml", 52, 100, out=folder)
    ...     opened = cd.load_study(folder)
    >>> opened.draws.equals(made.draws)
    True
    """

def run_study(
    model: ModelSource,
    sizes: int | Iterable[int] | None = None,
    replications: int | None = None,
    seed: int | None = None,
    *,
    level: float | None = None,
    draws: int | None = None,
    method: str | Iterable[str] = (),
    adjust: str | Iterable[str] | None = None,
    sweep: Mapping[str, Iterable[float]] | None = None,
    parameters: Mapping[str, Any] | None = None,
    assume: Graph | Model | str | PathLike[str] | None = None,
    treatment: str | Iterable[str] | None = None,
    outcome: str | None = None,
    effect: str = "total",
    horizon: int | None = None,
    mediator: str | Iterable[str] = (),
    at: Mapping[str, Any] | None = None,
    population: str = "all",
    workers: int | None = None,
    scheduler: Any | None = None,
    out: str | PathLike[str] | None = None,
    width: float | None = None,
    power: float | None = None,
    all_measures: bool = False,
    estimators: Mapping[str, Any] | Iterable[Any] | None = None,
    version: str | int | None = None,
    progress: bool = True,
) -> Study:
    """Simulate data of each size many times, and score each estimator against its true effect.

    What is left out comes from the model's ``study`` section.

    Parameters
    ----------
    model : Model or path
        The model that makes the data, or its file.
    estimators : mapping or iterable, optional
        By name: the options of `estimate`, a method's name, or a function of a DataFrame. A function
        returns a number, ``(value, std_error)``, ``(value, low, high)`` or the result of `estimate`.
        Beside its options, or beside ``"function"``, the key ``"truth"`` says what to score it against: a
        number, an expression of the parameters, or a function of the model.
    version : str or int, optional
        With `out`: your own mark for the study's Python functions and learners, in place of a digest of
        their source. A folder resumes only with the same one, so change it whenever they change.
    progress : bool, default True
        Whether to show a progress bar in a terminal.
    sizes : int | Iterable[int], optional
        Rows, or a panel's periods. Default: the model's.
    replications : int, optional
        Samples of each size. Default: the model's, or 1000.
    seed : int, optional
        Fixes every draw. Default: the model's, or 1.
    level : float, optional
        The confidence level of every interval. Default: the model's, or 0.95.
    draws : int, optional
        Draws from the posterior, where the graph has curves. Default: each estimator's own, or 400.
    method : str | Iterable[str], optional
        Compare these methods with naive, not the model's estimators.
    adjust : str | Iterable[str], optional
        Compare your own controls with naive and recommended.
    sweep : Mapping[str, Iterable[float]], optional
        Values of parameters to cross.
    parameters : Mapping[str, Any], optional
        Change a parameter.
    assume : Graph | Model | str | PathLike[str], optional
        The analyst's graph, where it is not the model's.
    treatment : str | Iterable[str], optional
        The cause, or several. Default: the graph's.
    outcome : str, optional
        The node on which the effect is measured. Default: the graph's.
    effect : str, default 'total'
        Which effect. One of 'total', 'direct', 'natural_direct', 'total_natural_direct',
        'natural_indirect', 'pure_natural_indirect', 'controlled_direct'.
    horizon : int, optional
        How many periods after the treatment its effect is counted for. Default: the longest declared
        delay.
    mediator : str | Iterable[str], optional
        The mediators of a natural or controlled effect. Default: all.
    at : Mapping[str, Any], optional
        Where a controlled direct effect holds a mediator.
    population : {'all', 'selected'}, default 'all'
        Whose effect is the truth, where rows are selected or values are missing.
    workers : int, optional
        Threads to use. Default: one a core.
    scheduler : Any, optional
        Run on this dask.distributed cluster.
    out : str | PathLike[str], optional
        Store the draws here, or resume from them.
    width : float, optional
        Find the n that gives intervals this wide.
    power : float, optional
        Find the n that gives this power, such as 0.8.
    all_measures : bool, default False
        Print every measure with its Monte Carlo error.

    Returns
    -------
    Study
        Each estimator's bias, spread, coverage and power, at each size.

    Examples
    --------
    >>> import causal_dag as cd
    >>> study = cd.run_study("simulations/paid_search_simple.yaml", sizes=2000, replications=200)
    >>> naive, adjusted = study.summary.coverage
    >>> naive < 0.8 < 0.9 < adjusted
    True
    """

def study(
    model: ModelSource,
    sizes: int | Iterable[int] | None = None,
    replications: int | None = None,
    seed: int | None = None,
    *,
    level: float | None = None,
    draws: int | None = None,
    method: str | Iterable[str] = (),
    adjust: str | Iterable[str] | None = None,
    sweep: Mapping[str, Iterable[float]] | None = None,
    parameters: Mapping[str, Any] | None = None,
    assume: Graph | Model | str | PathLike[str] | None = None,
    treatment: str | Iterable[str] | None = None,
    outcome: str | None = None,
    effect: str = "total",
    horizon: int | None = None,
    mediator: str | Iterable[str] = (),
    at: Mapping[str, Any] | None = None,
    population: str = "all",
    workers: int | None = None,
    scheduler: Any | None = None,
    out: str | PathLike[str] | None = None,
    width: float | None = None,
    power: float | None = None,
    all_measures: bool = False,
    estimators: Mapping[str, Any] | Iterable[Any] | None = None,
    version: str | int | None = None,
    progress: bool = True,
) -> Study:
    """Simulate data of each size many times, and score each estimator against its true effect.

    What is left out comes from the model's ``study`` section.

    Parameters
    ----------
    model : Model or path
        The model that makes the data, or its file.
    estimators : mapping or iterable, optional
        By name: the options of `estimate`, a method's name, or a function of a DataFrame. A function
        returns a number, ``(value, std_error)``, ``(value, low, high)`` or the result of `estimate`.
        Beside its options, or beside ``"function"``, the key ``"truth"`` says what to score it against: a
        number, an expression of the parameters, or a function of the model.
    version : str or int, optional
        With `out`: your own mark for the study's Python functions and learners, in place of a digest of
        their source. A folder resumes only with the same one, so change it whenever they change.
    progress : bool, default True
        Whether to show a progress bar in a terminal.
    sizes : int | Iterable[int], optional
        Rows, or a panel's periods. Default: the model's.
    replications : int, optional
        Samples of each size. Default: the model's, or 1000.
    seed : int, optional
        Fixes every draw. Default: the model's, or 1.
    level : float, optional
        The confidence level of every interval. Default: the model's, or 0.95.
    draws : int, optional
        Draws from the posterior, where the graph has curves. Default: each estimator's own, or 400.
    method : str | Iterable[str], optional
        Compare these methods with naive, not the model's estimators.
    adjust : str | Iterable[str], optional
        Compare your own controls with naive and recommended.
    sweep : Mapping[str, Iterable[float]], optional
        Values of parameters to cross.
    parameters : Mapping[str, Any], optional
        Change a parameter.
    assume : Graph | Model | str | PathLike[str], optional
        The analyst's graph, where it is not the model's.
    treatment : str | Iterable[str], optional
        The cause, or several. Default: the graph's.
    outcome : str, optional
        The node on which the effect is measured. Default: the graph's.
    effect : str, default 'total'
        Which effect. One of 'total', 'direct', 'natural_direct', 'total_natural_direct',
        'natural_indirect', 'pure_natural_indirect', 'controlled_direct'.
    horizon : int, optional
        How many periods after the treatment its effect is counted for. Default: the longest declared
        delay.
    mediator : str | Iterable[str], optional
        The mediators of a natural or controlled effect. Default: all.
    at : Mapping[str, Any], optional
        Where a controlled direct effect holds a mediator.
    population : {'all', 'selected'}, default 'all'
        Whose effect is the truth, where rows are selected or values are missing.
    workers : int, optional
        Threads to use. Default: one a core.
    scheduler : Any, optional
        Run on this dask.distributed cluster.
    out : str | PathLike[str], optional
        Store the draws here, or resume from them.
    width : float, optional
        Find the n that gives intervals this wide.
    power : float, optional
        Find the n that gives this power, such as 0.8.
    all_measures : bool, default False
        Print every measure with its Monte Carlo error.

    Returns
    -------
    Study
        Each estimator's bias, spread, coverage and power, at each size.

    Examples
    --------
    >>> import causal_dag as cd
    >>> study = cd.run_study("simulations/paid_search_simple.yaml", sizes=2000, replications=200)
    >>> naive, adjusted = study.summary.coverage
    >>> naive < 0.8 < 0.9 < adjusted
    True
    """

def uplift(
    graph: GraphSource,
    data: object,
    treatment: str | Iterable[str] | None = None,
    outcome: str | None = None,
    *,
    cost: float | None = None,
    margin: float | None = None,
    include: str | Iterable[str] = (),
    exclude: str | Iterable[str] = (),
    prefer: str = "precise",
    adjust: str | Iterable[str] | None = None,
    method: str = "auto",
    learner: str | BaseEstimator | None = None,
    propensity_learner: str | BaseEstimator | None = None,
    folds: int | None = None,
    trim: float | None = None,
    seed: int = 0,
    effect_learner: str | BaseEstimator | None = None,
    steps: bool = True,
    level: float = 0.95,
    features: str | Iterable[str] | None = None,
    evaluate_on: Any | None = None,
    rank_by: Any | None = None,
    control: str | None = None,
    treated: str | None = None,
    unit: str | None = None,
    missing: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
) -> Uplift | UpliftByArm:
    """Predict each customer's effect, and measure what targeting by it is worth.

    Parameters
    ----------
    graph : Graph, Model or path
        The causal graph, or a graph or model file. It chooses the features and the controls.
    data : DataFrame or path
        A row for each customer: a pandas or polars frame, or a CSV, Excel or Parquet file.
    treatment : str | Iterable[str], optional
        What some customers got. Default: the graph's.
    outcome : str, optional
        The node on which the effect is measured. Default: the graph's.
    cost : float, optional
        The cost of treating one customer. Default: 0.
    margin : float, optional
        What one unit of the outcome earns. Default: 1.
    include : str | Iterable[str], optional
        Controls that the set must hold.
    exclude : str | Iterable[str], optional
        Controls that the set must not hold. A bare name excludes every period of a series.
    prefer : {'precise', 'smallest', 'cheapest'}, default 'precise'
        Which valid set to use: the most precise, the one with the fewest nodes, or the one whose nodes
        cost least.
    adjust : str | Iterable[str], optional
        Your own controls; "" for none. Default: the recommended set.
    method : str, default 'auto'
        The metalearner. One of 'auto', 's_learner', 't_learner', 'x_learner', 'dr_learner'.
    learner : str | BaseEstimator, optional
        The learner for the outcome. In Python, also any scikit-learn estimator. One of 'logistic',
        'linear', 'least_squares', 'forest', 'boosting'.
    propensity_learner : {'linear', 'forest', 'boosting', 'ftrl'} | BaseEstimator, optional
        The learner for the model of treatment, as in estimate.
    folds : int, optional
        The number of folds for cross-fitting. A unit's rows share a fold. Default: 5.
    trim : float, optional
        Leave out propensities this close to 0 or 1.
    seed : int, default 0
        The seed for folds and trees.
    effect_learner : {'linear', 'least_squares', 'forest', 'boosting'} | BaseEstimator, optional
        The learner for the second stage, which models the effects. Default: the learner.
    steps : bool, default True
        Look for sharp steps in the controls, where rows are weighted? Default: yes.
    level : float, default 0.95
        The confidence level of every interval.
    features : str | Iterable[str], optional
        What to target by. Default: every measured node that is safe.
    evaluate_on : Any, optional
        A held-out table, on which to judge the model.
    rank_by : Any, optional
        A column of your own scores to judge, with no model fitted. In Python, also a number for each
        row.
    control : str, optional
        The treatment's control arm, where it has labels.
    treated : str, optional
        The one arm to compare with the control.
    unit : str, optional
        The column of the customers' IDs.
    missing : {'drop', 'zero'}, optional
        What to do with empty cells. Default: refuse.
    encoding : str, optional
        The file's text encoding.
    decimal : {'.', ','}, optional
        The decimal mark, where the file leaves it open.
    sheet : str, optional
        The sheet of a workbook.

    Returns
    -------
    Uplift
        The scores, the Qini and uplift curves, and whom to treat. A treatment with several arms gives an
        `UpliftByArm`, unless ``treated`` names one.

    Examples
    --------
    >>> import causal_dag as cd
    >>> model = cd.load_model("simulations/coupon_uplift.yaml")
    >>> result = cd.uplift(model, model.sample(8000, seed=1), method="t_learner", cost=1, margin=12)
    >>> result.effects_differ
    True
    >>> result.targeting.profit.value > 0 > result.targeting.profit_of_everyone.value
    True
    """
