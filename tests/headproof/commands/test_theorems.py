import json
from pathlib import Path

import numpy as np
import pytest

from headproof.checks.documents import THEOREMS as THEOREMS_FORMAT
from headproof.theory import THEOREMS

MINE = """
import numpy as np
from headproof.theory import THEOREMS, Property, Relation as R

def tv(p, q): return np.abs(p - q).sum() / 2

one = Property("sums-to-one", "Σp = 1", lambda p: R(p.sum(), "==", 1))
close = Property("close", "TV ≤ 1e-9", lambda p, q, V: R(tv(p, q) + 0 * V.sum(), "<=", 1e-9))
part = Property("part", "", lambda p: R(sorted(p)[0], "<", 1) if p[0] > 0.5 else R(p, "<", 1))
OTHERS = [one, Property("whole", "[bold]", clauses=(part,))]
"""


@pytest.fixture
def mine(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(MINE)
    return Path("mine.py")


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


def test_every_property_of_a_file_is_judged_and_its_witnesses_replay(cli, mine):
    done = cli("theorems", mine, "--examples", 8, "--out", "found")
    saved = json.loads(Path("found/theorems.json").read_text())
    statuses = {each["id"]: each["status"] for each in saved["theorems"]}
    assert statuses == {"sums-to-one": "proved", "close": "refuted", "whole": "not_refuted"}
    assert done.status == 1
    for words in ("close: TV ≤ 1e-9", "p = (", "whole: [bold]", "not proved: ", "1 refuted"):
        assert words in done.out
    for file in ("theorems.json", "witness-close.json"):
        assert cli("replay", f"found/{file}").status == 0
    mine.write_text(MINE.replace('"<=", 1e-9', '"<=", 1'))
    assert cli("replay", "found/witness-close.json").status == 1


def test_a_saved_result_whose_verdict_was_edited_is_rejected(cli, mine):
    document = cli("theorems", "mine.py:close", "--json").json
    document["theorems"][0]["status"] = "proved"
    Path("edited.json").write_text(json.dumps(document))
    assert cli("replay", "edited.json").status == 1


@pytest.mark.parametrize(
    ("name", "ids"), [("one", 1), ("sums-to-one", 1), ("OTHERS", 2), ("part", 1)]
)
def test_a_name_is_a_variable_or_an_id(name, ids, cli, mine):
    done = cli("theorems", f"{mine}:{name}", "--examples", 2, "--json")
    assert (done.status, len(done.json["theorems"])) == (0, ids)


@pytest.mark.parametrize(
    ("source", "name", "words"),
    [
        ("x = 1", "", "mine.py defines no Property"),
        (MINE, ":clsoe", "did you mean 'close'"),
        (MINE, ":tv", "mine.py:tv is a function, not a Property"),
        (
            MINE + "bad = Property('bad', '', lambda p, values: 1)",
            "",
            "bad: unknown input 'values'",
        ),
        (MINE + "bad = Property('bad', '', lambda p: 1 / 0)", "", "bad raises ZeroDivisionError"),
        (MINE + "bad = Property('close', '', one.relation)", "", "have the id 'close'"),
        (MINE + "more = (each for each in OTHERS)", "", "mine.py:more is an iterator"),
        ("def broken(:", "", "cannot load mine.py"),
    ],
)
def test_a_mistake_gets_one_line_before_a_model_loads(source, name, words, cli, mine):
    mine.write_text(source)
    cli("theorems", f"{mine}{name}", "--model", "no-such-folder").assert_bad_input(words)


def test_a_set_of_properties_is_judged_in_the_order_of_their_ids(cli, mine):
    more = "S = {Property(id, '', lambda p: R(p, '>', 1)) for id in 'dbeac'}"
    mine.write_text(MINE + more)
    done = cli("theorems", mine, "--examples", 2, "--json")
    assert (done.status, [x["id"] for x in done.json["theorems"][-5:]]) == (1, list("abcde"))


@pytest.mark.parametrize(("excess", "is_hidden"), [("1e-20", True), ("1e-3", False)])
def test_sides_that_look_equal_are_said_to_differ(excess, is_hidden, cli, mine):
    relation = f"lambda p: R(p.sum() / 2 + {excess}, '<=', 0.5)"
    mine.write_text(f"{MINE}near = Property('near', '', {relation})")
    done = cli("theorems", f"{mine}:near", "--examples", 2)
    assert (done.status, "differ beyond the digits shown" in done.out) == (1, is_hidden)


@pytest.mark.checkpoint
def test_a_failure_on_real_heads_is_where_it_is_said_to_be(cli, mine):
    import torch
    from transformers import AutoModel, AutoTokenizer

    name, text = (
        "distilbert/distilgpt2",
        "The river ran past the old mill, and the miller slept on.",
    )
    Path("text.txt").write_text(text)
    options = ["--text", "text.txt", "--windows", 1, "--length", 12, "--bos", "no"]
    done = cli("theorems", "mine.py:close", "--model", name, *options, "--out", "found")
    real = json.loads(Path("found/theorems.json").read_text())["theorems"][0]["on_model"]
    layer, (g, h), _, query = real["place"].values()
    assert f"layer {layer}, heads {layer}.{g} and {layer}.{h}, query {query} of" in done.out

    model = AutoModel.from_pretrained(name, attn_implementation="eager")
    ids = AutoTokenizer.from_pretrained(name)(text, return_tensors="pt").input_ids[:, : query + 1]
    with torch.no_grad():
        run, block = model(ids, output_attentions=True, output_hidden_states=True), model.h[layer]
        values = block.attn.c_attn(block.ln_1(run.hidden_states[layer]))[0].view(-1, 3, 12, 64)
    assert np.allclose(real["witness"]["p"]["weights"], run.attentions[layer][0, g, -1], atol=1e-5)
    assert np.allclose(real["witness"]["V"], values[:, 2, h], atol=1e-3)
    assert cli("replay", "found/witness-close-on-model.json").status == 0


def test_an_unknown_id_gets_the_nearest(cli):
    cli("theorems", "split-jss").assert_bad_input("did you mean 'split-js'")


def test_what_is_saved_has_the_form_of_the_sample(cli, tmp_path, samples):
    assert cli("theorems", "split-tv", "--examples", 20, "--out", tmp_path).status == 0
    saved = json.loads((tmp_path / "theorems.json").read_text())
    sample = THEOREMS_FORMAT.load(samples / "theorems.v1.json")
    assert sample.keys() <= saved.keys()
    assert sample["theorems"][0].keys() <= saved["theorems"][0].keys()
