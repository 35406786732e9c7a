"""A graph marked as a hypothesis."""

import pickle

import pytest

import causal_dag as cd

DRAFT = cd.Graph(
    ["w -> z -> x -> y", "z -> y"],
    treatment="x",
    outcome="y",
    hypothesis=True,
    undecided=["z -> w", "z -> x"],
)


def test_the_mark_survives_every_format():
    copies = [cd.parse_graph(cd.convert(DRAFT, to=kind)) for kind in ("yaml", "dot", "dagitty")]
    copies += [cd.from_networkx(cd.to_networkx(DRAFT)), pickle.loads(pickle.dumps(DRAFT))]
    assert all(copy == DRAFT and copy.hypothesis and len(copy.undecided) == 2 for copy in copies)
    assert DRAFT.replace(hypothesis=False) != DRAFT


def test_only_a_guess_near_the_question_says_not_to_act():
    assert (
        cd.identify(DRAFT)
        .notes[0]
        .startswith("Do not act on this answer yet: it takes the undecided z -> x ")
    )
    far = " ".join(cd.identify(DRAFT.replace(undecided="w -> z")).notes)
    assert "Do not act" not in far
    assert "direction of w -> z" in far
    assert cd.identify(DRAFT.replace(undecided=(), hypothesis=False)).notes == ()


def test_a_turned_edge_keeps_its_mark_and_a_removed_one_loses_it():
    assert DRAFT.replace(edges=["z <- x -> y"]).to_dict()["undecided"] == ["x -> z"]


def test_a_refusal_says_that_it_rests_on_a_hypothesis():
    with pytest.raises(cd.NotIdentifiedError, match="only a hypothesis"):
        cd.estimate(DRAFT, "unread.csv", "y", "x")


def test_drawings_show_it():
    assert all(text in cd.draw(DRAFT).render().decode() for text in ("hypothesis", "direction is a guess"))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("hypothesis: maybe", "line 2: .*true or false"),
        ("undecided: [a -> c]", "line 2: .*not a same-period"),
    ],
)
def test_a_wrong_mark_is_refused(write, line, message):
    with pytest.raises(cd.GraphError, match=message):
        cd.load_graph(write("draft.yaml", f"edges: [a -> b -> c]\n{line}\n"))
