"""What a theorem is tried on, whether it was drawn at random or read from a checkpoint."""

from dataclasses import dataclass

from headproof.theory.rows import Floats


@dataclass(frozen=True, eq=False)
class Layer:
    """One attention layer at one query, over the keys that it can see, the sink first."""

    logits: Floats  # [heads, tokens]
    values: Floats  # [heads, tokens, value size]
    slots: Floats  # [heads, value size, model width]
    groups: tuple[int, ...]  # heads with the same number share their values
    seed: int = 0  # picks the heads, and whatever else a theorem leaves free
