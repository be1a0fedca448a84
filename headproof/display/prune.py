"""The losses of pruning rules, as tables for the terminal."""

from collections.abc import Mapping
from itertools import islice
from typing import Any

from headproof import terminal
from headproof.display.claims import show_claims

Record = Mapping[str, Any]
_VETOES_SHOWN = 5


def show_pruning(document: Record) -> None:
    protocol, baseline = document["protocol"], document["baseline"]
    terminal.say(document["model"]["name"], style="bold")
    terminal.say(
        f"Chosen on windows 0 to {protocol['windows'] - 1} of {protocol['source']}, "
        f"{protocol['length']} tokens each. Removal by {document['removal']}."
    )
    terminal.say(f"Scored on {document['evaluation']['description']}.")
    terminal.say(
        f"Unchanged: loss {_fixed(document['baseline_loss'])}, "
        f"perplexity {terminal.number(baseline['perplexity']['value'])}."
    )
    for caveat in document["caveats"]:
        terminal.say(caveat, style="yellow")
    terminal.say()
    _show_losses(document["results"])
    terminal.table("The cheapest plan at each count", *cheapest_plans(document["results"]))
    _show_layers(document)
    _show_vetoes(document["results"])
    if claims := [c | {"id": f"{c['id']} (over {c['rival']})"} for c in document["claims"]]:
        show_claims(claims, "Leads in loss")
    for theorem in document["theorems"]:
        grounds = theorem["reason"] or f"{theorem['instances']} substitutions in real layers"
        terminal.say(f"{theorem['id']}: {theorem['status']} ({grounds})")


def _show_losses(results: list[Record]) -> None:
    rows = []
    for result in sorted(results, key=_by_count_and_loss):
        costs, rule = result.get("mean", result), result["rule"]
        if seeds := sorted((seed["loss"] for seed in result.get("seeds", [])), key=_rank):
            rule += f" (mean of {len(seeds)}: {_fixed(seeds[0], 2)} to {_fixed(seeds[-1], 2)})"
        increase = costs["increase"]
        rise = [_signed(increase[part]) for part in ("value", "low", "high")]
        figures = [_fixed(costs["loss"]), costs["perplexity"], rise[0], f"[{rise[1]}, {rise[2]}]"]
        rows.append([result["per_layer"], rule, *figures])
    columns = ("per layer", "rule", "loss", "perplexity", "rise", "paired 95% interval")
    terminal.table("Loss in nats a token, cheapest first", columns, rows)


def cheapest_plans(results: list[Record]) -> tuple[list[str], list[list[Any]]]:
    """The columns and rows of a table that says, layer by layer, which heads are changed."""
    cheapest: dict[int, Record] = {}
    # The loss of `random` is a mean over several plans, so it recommends none of them.
    chosen = [result for result in results if "seeds" not in result] or results
    for result in sorted(chosen, key=_by_count_and_loss):
        cheapest.setdefault(result["per_layer"], result)
    titles = [f"{result['rule']}, {count} per layer" for count, result in cheapest.items()]
    by_layer = zip(*(result["plan"] for result in cheapest.values()), strict=True)
    rows = [[layer, *(_changes(layer, each) for each in row)] for layer, row in enumerate(by_layer)]
    return ["layer", *titles], rows


def _changes(layer: int, donors: Record) -> str:
    return ", ".join(
        _change(f"{layer}.{head}", None if donor is None else f"{layer}.{donor}")
        for head, donor in donors.items()
    )


def _change(head: str, donor: str | None) -> str:
    return f"put {donor} in {head}" if donor else f"remove {head}"


def _show_layers(document: Record) -> None:
    count = max(result["per_layer"] for result in document["results"])
    results = [result for result in document["results"] if result["per_layer"] == count]
    by_layer = list(zip(*(result["layers"] for result in results), strict=True))
    if windows := document["layer_windows"]:
        title = f"Rise in loss with one layer changed ({count} per layer; windows: {windows})"
        cells = [[_signed(each["loss_increase"]["value"]) for each in row] for row in by_layer]
    else:
        title = f"Change in each layer's output, as a share of its size ({count} per layer)"
        cells = [[_fixed(each["relative_change"]) for each in row] for row in by_layer]
    columns = ["layer", *(result["rule"] for result in results)]
    terminal.table(title, columns, [[layer, *row] for layer, row in enumerate(cells)])


def costliest_vetoes(results: list[Record]) -> dict[str, Record]:
    """By the change in words: a head that may not be removed may still take a donor."""
    vetoes = [veto for result in results for veto in result.get("vetoes", [])]
    costliest: dict[str, Record] = {}
    for veto in sorted(vetoes, key=lambda veto: _rank(veto["cost"]), reverse=True):
        costliest.setdefault(_change(veto["head"], veto["donor"]), veto)
    return dict(islice(costliest.items(), _VETOES_SHOWN))


def _show_vetoes(results: list[Record]) -> None:
    if vetoes := costliest_vetoes(results):
        rows = [[name, v["distance"], _signed(v["cost"]), v["by"]] for name, v in vetoes.items()]
        columns = ("change", "distance", "estimated cost", "vetoed by")
        terminal.table("The costliest changes that guarded vetoed", columns, rows)


def _by_count_and_loss(result: Record) -> tuple[int, float]:
    return result["per_layer"], _rank(result.get("mean", result)["loss"])


def _rank(value: float | str | None) -> float:
    return float("inf" if value is None else value)


def _fixed(value: float | str | None, places: int = 3) -> str:
    return f"{value:.{places}f}" if isinstance(value, float) else terminal.number(value)


def _signed(value: float | str | None) -> str:
    return f"{value:+z.3f}" if isinstance(value, float) else terminal.number(value)
