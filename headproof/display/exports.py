"""The result of `check` for CI systems: JUnit XML, and a summary in Markdown."""

import re
from collections.abc import Mapping
from typing import Any
from xml.etree import ElementTree

from headproof.display.claims import COLUMNS, Judged, cells, tally, with_grounds, worst_first
from headproof.terminal import printable

_JUNIT_OUTCOMES = {"fails": "failure", "inconclusive": "skipped"}


def junit(document: Mapping[str, Any]) -> str:
    """One test case for each claim. An inconclusive claim is skipped: it has not passed."""
    statuses = [claim["status"] for claim in document["claims"]]
    counts = {
        "tests": len(statuses),
        "failures": statuses.count("fails"),
        "errors": 0,
        "skipped": statuses.count("inconclusive"),
    }
    root = ElementTree.Element("testsuites", {key: str(count) for key, count in counts.items()})
    suite = _element(root, "testsuite", name=document["file"], **counts)
    properties = _element(suite, "properties")
    for name, value in _provenance(document).items():
        _element(properties, "property", name=name, value=value)
    for claim in document["claims"]:
        _test_case(suite, claim, document)
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def _test_case(suite: ElementTree.Element, claim: Judged, document: Mapping[str, Any]) -> None:
    place = {
        "classname": document["model"]["name"],
        "file": document["file"],
        "line": claim["line"],
    }
    case = _element(suite, "testcase", name=claim["id"], **place)
    if outcome := _JUNIT_OUTCOMES.get(claim["status"]):
        detail = _element(case, outcome, message=f"{claim['status']}: {claim['explanation']}")
    else:
        detail = _element(case, "system-out")
    detail.text = _xml_text(f"{claim['explanation']}\nTo reproduce: {claim['reproduce']}")


def _element(parent: ElementTree.Element, tag: str, /, **values: object) -> ElementTree.Element:
    given = {name: _xml_text(str(value)) for name, value in values.items() if value is not None}
    return ElementTree.SubElement(parent, tag, given)


def _xml_text(text: str) -> str:
    """XML has no way to write control characters, nor these two."""
    return re.sub("[\ufffe\uffff]", "\ufffd", printable(text))


def markdown(document: Mapping[str, Any]) -> str:
    claims = worst_first(document["claims"])
    lines = [
        f"## Claims about {_escaped(document['model']['name'])}",
        "",
        f"{tally(claims).capitalize()}. The intervals cover together at 95%.",
        "",
        f"| {' | '.join(COLUMNS)} |",
        "| --- " * len(COLUMNS) + "|",
        *(f"| {' | '.join(map(_escaped, cells(claim)))} |" for claim in claims),
    ]
    for claim in with_grounds(claims):
        lines += ["", f"### {_escaped(claim['id'])}: {claim['status']}", ""]
        lines += [_escaped(claim["explanation"]), "", f"    {_one_line(claim['reproduce'])}"]
    lines += ["", "### Provenance", ""]
    lines += [f"- {name}: {_escaped(str(value))}" for name, value in _provenance(document).items()]
    return "\n".join(lines) + "\n"


def _one_line(text: str) -> str:
    return printable(text).replace("\n", r"\n")


def _escaped(text: str) -> str:
    # An underscore inside a word, and brackets with no link after them, are already plain text.
    special = r"[\\`*<>|&~$#@]|(?<![a-zA-Z0-9])_|_(?![a-zA-Z0-9])|\](?=[(\[:])"
    return re.sub(special, r"\\\g<0>", _one_line(text))


def _provenance(document: Mapping[str, Any]) -> dict[str, Any]:
    found = {
        **{key: document["model"].get(key) for key in ("revision", "weights_sha256")},
        **{key: document["protocol"].get(key) for key in ("text_sha256", "windows", "length")},
        **document["versions"],
    }
    return {name: value for name, value in found.items() if value is not None}
