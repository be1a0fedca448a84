"""Verdicts on axioms, with their witnesses, as tables for the terminal."""

from typing import Any

from headproof import terminal

_FINDINGS = {
    "split": "Your split does not add up",
    "sink-reversal": "Sink reversal (p₊ is the content row of p)",
    "wrong-neighbour": "Wrong functional neighbour, with one value v for each token",
    "impossibility": "Impossibility: it seems separable, so one of the proof's leaks must raise it",
}
_NOTES = {"separable": "p′ and r′ are p and r with their content rows swapped; so are q′ and w′"}


def show_refutation(result: dict[str, Any], *, with_latex: bool) -> None:
    verdicts = result["axioms"] | {k: v for k, v in result["findings"].items() if k == "split"}
    rows = [(id, verdict["status"], _grounds(verdict)) for id, verdict in verdicts.items()]
    terminal.table(result["function"], ("axiom", "verdict", "grounds"), rows)
    for id, verdict in result["axioms"].items():
        _show_details(id, verdict, with_latex)
    for id, verdict in result["findings"].items():
        _show_details(_FINDINGS[id], verdict, with_latex)
    if result["in_practice"]:
        columns = ("claim", "cases", "violations", "largest, confirmed")
        counts = [
            (id, each["instances"], each["violations"], each["largest"] if each["witness"] else "")
            for id, each in result["in_practice"].items()
        ]
        terminal.table("On real rows", columns, counts)
    if faults := [(fault["kind"], fault["message"]) for fault in result["numerical_faults"]]:
        terminal.table("Numerical faults: only the floats are wrong", ("fault", "example"), faults)


def _grounds(verdict: dict[str, Any]) -> str:
    if verdict["status"] == "proved":
        return f"{verdict['method']}; {verdict['scope']}"
    if verdict["status"] == "not_refuted":
        return "{instances} cases, {evaluations} evaluations; {scope}".format(**verdict)
    return str(verdict["reason"] or verdict["witness"]["inequality"])


def _show_details(title: str, verdict: dict[str, Any], with_latex: bool) -> None:
    from headproof.checks.witnesses.export import latex
    from headproof.checks.witnesses.witness import describe

    if witness := verdict["witness"]:
        terminal.say(title, style="bold")
        notes = [_NOTES[title]] if title in _NOTES else []
        for line in (*describe(witness), *notes):
            terminal.say(f"  {line}")
        terminal.say(f"\n{latex(witness)}" if with_latex else "")
    if evidence := verdict["evidence"]:
        first, second = evidence["sequences"]
        contents = ", ".join(f"{name} = ({', '.join(evidence[name])})" for name in "ab")
        rows = zip(evidence["epsilon"], first["values"], second["values"], strict=True)
        terminal.table(
            f"{title}: D along two sequences, {contents}",
            ("ε", first["rows"], second["rows"]),
            rows,
        )
