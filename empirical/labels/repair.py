"""Self-repair: what the rest of a model does when its name movers are ablated together."""

from headproof.empirical.claims.findings import ClaimStatus
from headproof.empirical.labels.study import Study, Trial
from headproof.empirical.labels.verdicts import least_effect
from headproof.theory.support.documents import Document


def self_repair(study: Study, trials: list[Trial]) -> Document:
    """The movers are the heads whose pattern, write and null hold.

    Their own interventions are not asked to hold, since it is those that self-repair hides.
    """
    name = trials[0].label.pattern_task
    movers = tuple(trial.head for trial in trials if trial.observed == {ClaimStatus.HOLDS})
    found: Document = {
        "task": name,
        "movers": list(map(str, movers)),
        "backups": [],
        "released": [],
    }
    if not movers:
        reason = study.why_unmeasured(name) or "no head's pattern, write and null all hold"
        return found | {"reason": reason}
    clean = study.writes[name]
    ablated = study.runner.writes(study.tasks[name], without=(movers, clean))
    least = least_effect(study.margin(name))
    for head in study.heads:
        # A head that is not after a mover cannot respond; only the final norm rescales it.
        if head in movers or head.layer <= min(movers).layer:
            continue
        writes = clean.of([head]), ablated.of([head])
        before, after, gain = (study.estimate(name, w) for w in (*writes, writes[1] - writes[0]))
        if gain.low >= least:
            change = {"before": before.to_dict(), "after": after.to_dict(), "gain": gain.to_dict()}
            takes_over = after.low > 0 and before.high >= 0
            found["backups" if takes_over else "released"].append({"head": str(head)} | change)
    for role in ("backups", "released"):
        found[role].sort(key=lambda entry: -entry["gain"]["value"])
    effects = {
        str(method): total.to_dict() for method, total in study.effects(name, movers).items()
    }
    return found | effects | {"direct": study.direct_effect(name, movers).to_dict()}
