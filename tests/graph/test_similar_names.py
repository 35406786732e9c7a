import pytest

import causal_dag as cd


def notes(first, second):
    return cd.Graph([f"{first} -> x", f"{second} -> y"]).notes


@pytest.mark.parametrize(
    "pair",
    ["age wage", "height weight", "price prize", "rain train", "employer employee", "mother_age other_age"],
)
def test_ordinary_words_are_no_misspelling(pair):
    assert notes(*pair.split()) == ()


@pytest.mark.parametrize(
    "pair",
    ["sales slaes", "spend spnd", "query queries", "Price price", "paid_search paidsearch", "season seazon"],
)
def test_a_slip_is_pointed_out(pair):
    assert "misspelt" in notes(*pair.split())[0]


def test_an_edge_shows_that_two_names_are_meant_unless_it_has_a_lag():
    assert cd.Graph(["trial -> trail"]).notes == ()
    assert "misspelt" in cd.Graph(["sales[t-1] -> slaes"]).notes[0]
