"""The two generated Coq files: what Python states, and which theorem proves each statement."""

import json
import textwrap
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from headproof.theory.coq import emit
from headproof.theory.coq.library import CITED, TRACED, Sources, theorem_modules
from headproof.theory.dissimilarities import Dissimilarity
from headproof.theory.inputs import TOKENS
from headproof.theory.properties import Property
from headproof.theory.terms import as_term, variable

_NOTICE = "(* Written by `python -m headproof.theory.coq`. Do not edit. *)\n"


@dataclass(frozen=True)
class Citation:
    """A Coq theorem, and the text by which each generated file ties it to Python."""

    theorem: str
    traced: str
    cited: str

    def is_in(self, sources: Sources) -> bool:
        return self.traced in sources.get(TRACED, "") and self.cited in sources.get(CITED, "")


def cite_clause(clause: Property, modules: Mapping[str, str]) -> Citation | None:
    """With `coq="name"`, a relation needs the theorem `name_tie`, and mere words need `name`."""
    name = f"{clause.coq}_tie" if clause.relation else str(clause.coq)
    if clause.coq is None or name not in modules:
        return None
    theorem = f"{modules[name]}.{name}"
    if clause.relation is None:
        return Citation(theorem, "", f"\n{_comment(clause.statement)}\nCheck @{theorem}.\n")
    traced = _definition(f"{clause.coq} : Prop", emit.claim(clause))
    return Citation(theorem, traced, f"\nCheck ({theorem} : Traced.{clause.coq}).\n")


def cite_formulas(d: Dissimilarity, modules: Mapping[str, str]) -> Citation | None:
    """The theorem `ID_formulas` equates the three formulas with those written by hand."""
    name = f"{d.id}_formulas"
    if name not in modules:
        return None
    p, q = variable("p", TOKENS), variable("q", TOKENS)
    formulas = {"total": d.formula, "sink": d.sink_part, "content": d.content_part}
    traced = "".join(
        _definition(f"{d.id}_{part}", [emit.formula(as_term(formula(p, q)), p, q)])
        for part, formula in formulas.items()
    )
    theorem = f"{modules[name]}.{name}"
    return Citation(theorem, traced, f"\nCheck {theorem}.\n")


def regenerated(
    sources: Sources, dissimilarities: Iterable[Dissimilarity], theorems: Iterable[Property]
) -> dict[str, str]:
    """`sources`, with the generated files written afresh. What has no Coq proof is left out."""
    modules = theorem_modules(sources)
    found = [
        *(cite_formulas(d, modules) for d in dissimilarities),
        *(cite_clause(clause, modules) for each in theorems for clause in each.parts),
    ]
    citations = list(dict.fromkeys(filter(None, found)))
    return {**sources, TRACED: _traced_file(citations), CITED: _cited_file(citations, modules)}


def _traced_file(citations: list[Citation]) -> str:
    header = f"{_NOTICE}From Headproof Require Import Divergences.\n"
    return header + "".join(each.traced for each in citations)


def _cited_file(citations: list[Citation], modules: Mapping[str, str]) -> str:
    required = " ".join(sorted({"Traced", *modules.values()}))
    header = _NOTICE + _wrapped(f"From Headproof Require {required}.") + "\n"
    # One walk through the standard library serves every theorem, cited or not.
    names = ", ".join(sorted(f"@{module}.{name}" for name, module in modules.items()))
    everything = _definition("everything", [f"({names})"])
    checks = "".join(each.cited for each in citations)
    return f"{header}{checks}{everything}Print Assumptions everything.\n"


def _definition(name: str, lines: list[str]) -> str:
    body = "\n".join(_wrapped(line, "  ") for line in lines)
    return f"\nDefinition {name} :=\n{body}.\n"


def _wrapped(line: str, indent: str = "") -> str:
    return textwrap.fill(
        line,
        width=100,
        initial_indent=indent,
        subsequent_indent=f"{indent}  ",
        break_long_words=False,
        break_on_hyphens=False,
    )


def _comment(words: str) -> str:
    # Coq reads strings and nested comments inside a comment, so their marks are escaped.
    quoted = json.dumps(words, ensure_ascii=False)[1:-1]
    return "(* " + quoted.replace('\\"', "\\u0022").replace("*", "\\u002a") + " *)"
