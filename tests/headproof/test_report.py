import base64
import copy
import json
import re
import shutil
from xml.etree import ElementTree

import pytest

from headproof.report import Report
from headproof.report.page import KINDS, update_report
from headproof.theory import InputError

HOSTILE = '</script><img src=x onerror="window.ran=1">$\\frac{$ ]]>\x00'


@pytest.fixture(scope="module")
def stored(samples):
    """The saved sample of each kind, all said to be about one model."""
    found = {kind: json.loads((samples / f"{kind}.v1.json").read_text()) for kind in KINDS}
    for document in found.values():
        document["model"] = found["audit"]["model"]
    return found


@pytest.fixture(scope="module")
def hostile_report(stored):
    documents = copy.deepcopy(stored)
    documents["audit"]["model"]["name"] = HOSTILE
    documents["audit"]["example"]["tokens"][1] = HOSTILE
    documents["check"]["claims"][0] |= {"id": HOSTILE, "status": "fails", "reproduce": HOSTILE}
    documents["probe"]["example"]["words"][0] = HOSTILE
    example = {"tokens": [HOSTILE, "b"], "weights": [0.75, 0.25], "query": 1}
    documents["label"]["examples"] = {"0.1": [example | {"task": "text", "strength": 2.0}]}
    return Report(*documents.values())


@pytest.fixture(scope="module")
def page(hostile_report, tmp_path_factory):
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    path = tmp_path_factory.mktemp("report") / "report.html"
    hostile_report.save(path)
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        opened = browser.new_page(offline=True)
        opened.faults = []
        opened.on("pageerror", lambda error: opened.faults.append(error))
        opened.on(
            "request",
            lambda asked: asked.url[:5] in ("file:", "data:") or opened.faults.append(asked),
        )
        opened.goto(path.as_uri())
        yield opened
        browser.close()


@pytest.mark.parametrize("kind", KINDS)
def test_each_stored_kind_can_be_drawn_alone(samples, kind):
    html = Report(samples / f"{kind}.v1.json").html()
    section = {"check": "verdicts", "audit": "distances", "prune": "pruning"}.get(kind, f"{kind}s")
    assert f'<section id="{section}">' in html


def test_pictures_are_well_formed_whatever_the_text(hostile_report):
    pictures = re.findall(r'src="data:image/svg\+xml;base64,([^"]+)"', hostile_report.html())
    texts = ["".join(ElementTree.fromstring(base64.b64decode(p)).itertext()) for p in pictures]
    assert any("</script><img" in text for text in texts)


def test_what_is_not_measurable_is_drawn_as_such(stored):
    audit = copy.deepcopy(stored["audit"])
    (layer,) = audit["layers"]
    layer["rows"]["js"]["keep"][0][1] = "inf"
    assert '"inf"' in Report(audit).html()
    layer["rows"]["js"] = dict.fromkeys(layer["rows"]["js"])
    layer["sink_mass"] = layer["centered_lse"] = None
    assert "sink mass<td>not measurable" in Report(audit).html()


def test_a_folder_gathers_one_models_results(stored, tmp_path, capsys):
    other = stored["probe"] | {"model": {"name": "another"}}
    for document in (stored["prune"], other):
        (tmp_path / f"{document['kind']}.json").write_text(json.dumps(document))
    (tmp_path / "label.json").write_text("{")
    html = update_report(stored["check"], tmp_path).read_text()
    assert 'id="pruning"' in html
    assert 'id="probes"' not in html
    assert capsys.readouterr().err.count("left out") == 2


def test_other_documents_and_mixed_models_are_refused(stored, samples):
    with pytest.raises(InputError, match="cannot be drawn"):
        Report(samples / "axioms.v1.json")
    with pytest.raises(InputError, match="different models"):
        Report(stored["audit"], stored["check"] | {"model": {"name": "another"}})


@pytest.mark.browser
class TestInABrowser:
    def test_failures_come_first(self, page):
        assert page.locator("section").first.get_attribute("id") == "verdicts"
        failure = page.locator(".failure").first.inner_text()
        assert failure.count("</script><img") == 2

    def test_a_cell_opens_its_heads_card(self, page):
        page.click('#map [data-open="0.1"]')
        assert page.inner_text("#card h3").startswith("Head 0.1")
        assert "</script><img" in page.text_content("#card .pattern")
        assert "intervention" in page.inner_text("#card-labels")
        assert "</script><img" in page.text_content("#card-labels")

    def test_the_switch_drops_the_sink(self, page, stored):
        def shown():
            return page.locator("#row-matrix .cell").nth(1).get_attribute("title").split(": ")[1]

        js = stored["audit"]["layers"][0]["rows"]["js"]
        assert float(shown()) == pytest.approx(js["keep"][0][1], rel=0.01)
        page.uncheck("#keep-sink")
        assert float(shown()) == pytest.approx(js["drop"][0][1], rel=0.01)
        assert page.is_visible("[data-sink=drop]")
        assert page.is_hidden("[data-sink=keep]")

    def test_text_stays_text_and_nothing_is_fetched(self, page):
        assert page.evaluate("window.ran") is None
        assert page.evaluate("[...document.images].every((image) => image.naturalWidth > 0)")
        assert page.faults == []

    def test_it_works_inside_a_notebooks_page(self, page, hostile_report):
        notebook = page.context.browser.new_page(offline=True)
        notebook.set_content(f"<h1>notebook</h1>{hostile_report._repr_html_()}")
        frame = notebook.frame_locator("iframe")
        frame.locator('#map [data-open="0.1"]').click()
        assert frame.locator("#card h3").inner_text().startswith("Head 0.1")
        assert notebook.locator("h1").all_inner_texts() == ["notebook"]
