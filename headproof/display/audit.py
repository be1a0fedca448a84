"""An audit's document as terminal tables."""

from collections import Counter
from statistics import fmean
from typing import Any

from headproof import terminal
from headproof.display.claims import show_claims, show_summary

Document = dict[str, Any]


def show_audit(document: Document) -> None:
    _show_heading(document)
    _show_layers(document)
    show_summary(document["summary"])
    _show_open_intervals(document["open_intervals"])
    if document["pair"]:
        _show_pair(document["pair"])
    _show_theorems(document["theorems"])
    show_claims(document["claims"])


def _show_heading(document: Document) -> None:
    model, protocol, layers = document["model"], document["protocol"], document["layers"]
    heads = sum(layer["heads"] for layer in layers)
    sizes = f"{_counted(len(layers), 'layer')}, {_counted(heads, 'head')}"
    terminal.say(f"{model['name']}: {sizes}", style="bold")
    terminal.say(
        f"{_counted(protocol['windows'], 'window')} of {protocol['length']} tokens from "
        f"{protocol['source']}, in {model['dtype']}. Capture matches the model's own forward pass "
        f"to {model['self_check']['residual']:.0e}."
    )
    for caveat in document["caveats"]:
        terminal.say(caveat, style="yellow")
    terminal.say()


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def _show_layers(document: Document) -> None:
    columns = ["layer", "sink mass", "output norm", "effective heads", "centered", "gauge share"]
    if document["protocol"]["sink"] == "auto":
        columns.append("sink tokens (windows)")
    terminal.table("Layers (means over heads)", columns, map(_layer_row, document["layers"]))


def _layer_row(layer: Document) -> list[str]:
    figures = [
        fmean(layer["sink_mass"]),
        fmean(layer["output_norm"]),
        layer["effective_heads"]["raw"],
        layer["effective_heads"]["centered"],
        layer["summary"]["gauge_share"]["value"],
    ]
    row = [str(layer["layer"]), *(terminal.number(figure, 3) for figure in figures)]
    if "sinks" in layer:
        commonest = layer["sinks"]["tokens"][:3]
        row.append(", ".join(f"{sink['token']!r} ({sink['windows']})" for sink in commonest))
    return row


def _show_open_intervals(found: Document) -> None:
    if not (overall := found["overall"]):
        return
    terminal.table(
        f"What the rows leave open (medians over {overall['pairs']} pairs of heads at one query)",
        ["known", "low", "high", "true distance", "width / distance"],
        [
            [known, low, high, overall["distance"], overall[ratio]]
            for known, low, high, ratio in (
                ("rows and a radius", 0.0, overall["radius_high"], "radius_width_ratio"),
                (
                    "rows and norms",
                    overall["norms_low"],
                    overall["norms_high"],
                    "norms_width_ratio",
                ),
            )
        ],
    )


def _show_pair(pair: Document) -> None:
    terminal.table(
        f"Heads {' and '.join(pair['heads'])} at query {pair['query']}: "
        f"true distance {terminal.number(pair['distance'])}",
        ["known", "low", "high", "status"],
        [[step["known"], step["low"], step["high"], step["status"]] for step in pair["steps"]],
    )


def _show_theorems(theorems: list[Document]) -> None:
    tried = [theorem for theorem in theorems if theorem["worst_residual"] is not None]
    counts = Counter(theorem["status"].replace("_", " ") for theorem in tried)
    line = ", ".join(f"{count} {status}" for status, count in counts.items()) or "none tried"
    if tried:
        worst = max(tried, key=lambda theorem: float(theorem["worst_residual"]))
        line += f"; worst residual {terminal.number(worst['worst_residual'], 2)} ({worst['id']})"
    terminal.say("Theorems on sampled real heads", style="bold")
    terminal.say(line)
    for theorem in tried:
        if theorem["status"] != "not_refuted":
            terminal.say(f"{theorem['id']}: {theorem['status']}: {theorem['reason']}", style="red")
    if untried := [theorem["id"] for theorem in theorems if theorem not in tried]:
        terminal.say(f"No sampled head met the premises of: {', '.join(untried)}")
    terminal.say()
