from dataclasses import dataclass
from fractions import Fraction

import pytest

from headproof.theory.verdicts import Status, Verdict, weakest


@pytest.mark.parametrize(
    ("status", "grounds"),
    [
        (Status.PROVED, {"method": "z3", "scope": "all n"}),
        (Status.REFUTED, {"witness": {}}),
        (Status.NOT_REFUTED, {"instances": 1}),
        (Status.INCONCLUSIVE, {}),
    ],
)
def test_a_verdict_needs_all_of_its_grounds(status, grounds):
    assert Verdict(status, **grounds).status is status
    for missing in grounds:
        with pytest.raises(ValueError, match=r"proof|witness|instance"):
            Verdict(status, **{key: grounds[key] for key in grounds.keys() - {missing}})


def test_a_conjunction_is_as_weak_as_its_weakest_part():
    order = ["refuted", "inconclusive", "not_refuted", "proved", "not_applicable"]
    assert [weakest(map(Status, order[at:][::-1])) for at in range(5)] == order


def test_a_witness_is_saved_as_plain_data():
    @dataclass
    class Witness:
        def to_dict(self):
            return {"x": Fraction(1, 3)}

    assert Verdict(Status.REFUTED, witness=Witness()).to_dict()["witness"] == {"x": "1/3"}
