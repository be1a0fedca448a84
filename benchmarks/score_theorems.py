"""How many true claims `verify` proves and how many false ones it refutes, and the CPU time.

    python benchmarks/score_theorems.py [FILE.py ...] [--seed 0]

Each file has TRUE, FALSE or both: a list of properties, or a table from an id to a relation. The
prover is also given each false claim alone. Exits with 1 if any verdict is wrong.
"""

import argparse
import os
import runpy
import statistics
import sys
from pathlib import Path

from headproof.checks import verify
from headproof.checks.functions.proving import prove_clause
from headproof.checks.functions.reading import Reading
from headproof.theory import Property, Status

ROOT = Path(__file__).parent.parent
FILES = [
    ROOT / "tests/cases/textbook_theorems.py",
    ROOT / "benchmarks/refute_false_claims.py",
    *sorted((ROOT / "benchmarks/claims").glob("*.py")),
]
RIGHT = {"TRUE": Status.PROVED, "FALSE": Status.REFUTED}


def cpu_seconds():
    """With those of z3, which runs in processes of its own."""
    return sum(os.times()[:4])


def score(name, claims, right, seed):
    """Prints each miss and a summary, and returns the number of wrong verdicts."""
    if isinstance(claims, dict):
        claims = [Property(id, "", relation) for id, relation in claims.items()]
    seconds, settled, wrong = [], 0, 0
    for claim in claims:
        started = cpu_seconds()
        verdict = verify(claim, seed=seed).verdict
        seconds.append(cpu_seconds() - started)
        settled += verdict.status is right
        is_proved = right is Status.REFUTED and bool(prove_clause(Reading(claim)))
        if is_proved or (right is Status.PROVED and verdict.witness):
            wrong += 1
            print(f"  {claim.id}: WRONG")
        elif verdict.status is not right:
            print(f"  {claim.id}: {verdict.status}, {verdict.reason or verdict.obstacle}")
    print(
        f"{name}: {right} {settled} of {len(claims)}; "
        f"CPU seconds a claim: median {statistics.median(seconds):.1f}, most {max(seconds):.1f}",
        flush=True,
    )
    return wrong


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", nargs="*", type=Path, default=FILES)
    parser.add_argument("--seed", type=int, default=0)
    options, wrong = parser.parse_args(), 0
    for file in options.files:
        tables = runpy.run_path(str(file))
        for label in [label for label in RIGHT if label in tables]:
            wrong += score(file.name, tables[label], RIGHT[label], options.seed)
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main())
