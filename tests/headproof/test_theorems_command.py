import json
from dataclasses import replace

from headproof.checks.theorems import THEOREMS_FORMAT
from headproof.theory import THEOREMS, Relation


def test_every_theorem_is_proved_for_all_n_as_the_docs_say(cli, generated_doc):
    done = cli("theorems", "--json", "--examples", 60)
    theorems = done.json["theorems"]
    assert done.status == 0
    assert [each["id"] for each in theorems] == list(THEOREMS)
    assert all(each["instances"] > 0 for each in theorems)
    lines = ["| theorem | statement | method | scope |", "| --- | --- | --- | --- |"] + [
        f"| `{each['id']}` | {each['statement']} | {each['method']} | {each['scope']} |"
        for each in theorems
    ]
    generated_doc("theorems.md", "theorems", "\n".join(lines))
    clauses = [clause for each in theorems for clause in each["clauses"]]
    assert {(clause["status"], clause["scope"]) for clause in clauses} == {("proved", "all n")}


def test_a_false_theorem_exits_1_with_its_witness(cli, monkeypatch):
    false = replace(THEOREMS["split-kl"].parts[0], relation=lambda p: Relation(p[0], "<", 0.5))
    monkeypatch.setattr("headproof.theory.theorems.THEOREMS", {"false": false})
    done = cli("theorems")
    assert done.status == 1
    assert "is false by" in done.out
    assert '"logits"' in done.out


def test_an_unknown_id_gets_the_nearest(cli):
    cli("theorems", "split-jss").assert_bad_input("did you mean 'split-js'")


def test_what_is_saved_has_the_form_of_the_sample(cli, tmp_path, samples):
    assert cli("theorems", "split-tv", "--examples", 20, "--out", tmp_path).status == 0
    saved = json.loads((tmp_path / "theorems.json").read_text())
    sample = THEOREMS_FORMAT.load(samples / "theorems.v1.json")
    assert sample.keys() <= saved.keys()
    assert sample["theorems"][0].keys() <= saved["theorems"][0].keys()
