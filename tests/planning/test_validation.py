"""A plug-in's cases are checked before any call."""

import pytest

import snellen
from snellen.core.errors import InputError
from snellen.plugin import Benchmark, Case, Dataset, Item


def case(id="a", kind="number", gold=("12",), question="What is 5 + 7?", **fields):
    return Case(item=Item(id=id, question=question, **fields), kind=kind, gold=gold)


def run(*cases, reply="12", **options):
    benchmark = Benchmark(name="sums", load=lambda _: Dataset(cases=cases, source="sums"))
    return snellen.run(benchmark, lambda prompt, images: reply, **options)


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (case("b", kind="numeric"), "the kind 'numeric' is not one of box, choice"),
        (case("a"), 'the id "a" is already used at sums, case 1'),
        (case(None), "id must be a string, not NoneType"),
        (case("b", gold=(12,)), "gold must be a tuple of strings"),
        (case("b", gold=("",)), "an answer is empty"),
        (case("b", question=" "), "the question is empty"),
        (case("b", "choice", ("A",)), "the kind is choice, but it has no options"),
        (case("b", "choice", ("12",), options=("11", "12")), 'the answer "12" is not one of A-B'),
        (case("b", "choice", ("A",), options="xy"), "options must be a tuple of strings"),
        (case("b", "choice", ("A",), options=("x",) * 27), "it has 27 options"),
        (case("b", "yes_no", ("12",)), 'the kind is yes_no, but the answer is "12"'),
        (case("b", "box", ("1,2",)), 'the answer "1,2" is not a box'),
        (case("b", images=("cat.png",)), "images must be a tuple of snellen.plugin.Image"),
        (case("b", groups={"size": 3}), "groups must map names to tuples of strings"),
        (case("b", slots={"hint": None}), "slots must map names to strings"),
        ({"question": "?"}, "it must be a Case with an Item, not dict"),
    ],
)
def test_a_bad_case_is_refused_with_its_place_or_skipped_on_request(cli, bad, message):
    with pytest.raises(InputError) as caught:
        run(case(), bad)
    assert f"sums, case 2: {message}" in str(caught.value)
    assert run(case(), bad, skip_bad=True).counts["items"] == 1


def test_a_bad_case_takes_its_unit_with_it(cli):
    cases = case(), case("b", unit="u"), case("c", kind="sum", unit="u")
    assert [item["id"] for item in run(*cases, skip_bad=True).items] == ["a"]


def test_a_string_in_place_of_a_tuple_is_one_value_and_the_run_can_be_read_back(cli):
    cases = [case(n, gold="12", groups={"topic": "sums"}) for n in range(2)]
    assert run(*cases, reply="1").value == 0
    stored = cli("show", run(*cases, id="right").id, "--json").run
    assert (stored["value"], list(stored["groups"]["topic"])) == (100, ["sums"])


def test_a_doubtful_case_is_kept_with_a_warning(cli):
    (warning,) = run(case(gold=("dozen eggs?",)), case("b", options=("1",))).to_dict()["warnings"]
    assert "case 1: the kind is number" in warning
    assert "case 2: it has options" in warning


def test_a_load_that_returns_a_list_is_refused(cli):
    with pytest.raises(InputError, match="must return a Dataset, not list"):
        snellen.run(Benchmark(name="sums", load=lambda _: [case()]), lambda *_: "12")
