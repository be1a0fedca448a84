"""Measurements and claims on real checkpoints.

Names load on first use, so that work which finds its answer in the cache never imports torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from headproof.empirical.auditing import Audit, audit
    from headproof.empirical.claims import Check, read_claims
    from headproof.empirical.gating import add_gate, remove_gate, restore_gate
    from headproof.empirical.labels.labelling import label_heads
    from headproof.empirical.probes import probe
    from headproof.empirical.protocol import Protocol
    from headproof.empirical.pruning.api import prune
    from headproof.empirical.pruning.plan import Plan

_HOMES = {
    "auditing": ("Audit", "audit"),
    "claims": ("Check", "read_claims"),
    "gating": ("add_gate", "remove_gate", "restore_gate"),
    "labels.labelling": ("label_heads",),
    "probes": ("probe",),
    "protocol": ("Protocol",),
    "pruning.api": ("prune",),
    "pruning.plan": ("Plan",),
}

__all__ = [
    "Audit",
    "Check",
    "Plan",
    "Protocol",
    "add_gate",
    "audit",
    "label_heads",
    "probe",
    "prune",
    "read_claims",
    "remove_gate",
    "restore_gate",
]


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
