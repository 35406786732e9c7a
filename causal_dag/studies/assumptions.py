"""What must hold for a simulation to say something about the real world."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from causal_dag.core.words import counted, listing

if TYPE_CHECKING:
    from causal_dag.studies.rehearsal.result import Rehearsal
    from causal_dag.studies.setup import Setup


def study_assumptions(setup: "Setup") -> Iterator[str]:
    cell = setup.cells[0]
    fixed = [
        f"{name} = {value:g}" for name, value in cell.model.parameters.items() if name not in cell.values
    ]
    yield (
        "The model resembles your world. The data here are simulated from its equations"
        f"{f', with {listing(fixed, most=6)}' if fixed else ''}. The figures show how each method "
        "behaves in such "
        "a world, and are no estimate of any real effect."
    )
    if latent := sorted(cell.model.graph.latent):
        yield (
            "The estimators see all that is measured, and nothing else. They cannot use "
            f"{listing(latent, 'or', 6)}. "
            "The rest reaches them with no error beyond what the equations put in."
        )
    yield from _of_any_simulation(setup)


def rehearsal_assumptions(rehearsal: "Rehearsal") -> Iterator[str]:
    question = rehearsal.fitted.lineup.question
    yield (
        "The graph is right. The simulated data obey it, so a rehearsal cannot reveal a common cause of "
        f"{listing(question.treatment_names)} and {question.outcome} that it leaves out."
    )
    yield (
        "The fitted model resembles your data. Its equations were fitted to your table, and more data are "
        "taken to be like it. The table of your data against the model's shows how close it comes."
    )
    if rehearsal.planted is not None:
        source = (
            "You chose it" if rehearsal.is_chosen else "It is your table's own estimate, which is uncertain"
        )
        yield f"The true effect is near {rehearsal.planted:.3g}. {source}, and a smaller one needs more data."
    if factors := rehearsal.fitted.fit.factors:
        yield (
            f"The hidden causes are no stronger than those tried. The data cannot tell the strength of "
            f"{listing(factors, 'or', 6)}, so it was set."
        )
    yield from _of_any_simulation(rehearsal.setup)


def _of_any_simulation(setup: "Setup") -> Iterator[str]:
    yield (
        "The simulation is long enough. Each figure comes from "
        f"{counted(setup.replications, 'replication')}, "
        "so a difference within about two Monte Carlo errors may be chance."
    )
