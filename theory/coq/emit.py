"""Traced terms and relations, written as Coq.

An array becomes a function of its indices, and an axis a natural number. Inputs end in `'` and
sizes in `_`, so that no name can capture an index or a name of the library.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from headproof.theory.inputs import Input, Kind
from headproof.theory.properties import Property, Relation
from headproof.theory.terms import ONE, Axis, Op, Term, UntraceableError, ordered

_ELEMENTWISE = {
    Op.ADD: "({} + {})",
    Op.SUBTRACT: "({} - {})",
    Op.MULTIPLY: "({} * {})",
    Op.WEIGHTED: "({} * {})",
    Op.DIVIDE: "({} / {})",
    Op.MAXIMUM: "(Rmax {} {})",
    Op.ABS: "(Rabs {})",
    Op.SQRT: "(sqrt {})",
    Op.LOG: "(ln {})",
    Op.EXP: "(exp {})",
}
_REDUCTIONS = {Op.SUM: "sum", Op.MAX: "maximum"}
_COMPARISONS = {"==": "=", "!=": "<>"}

# Coq gives x / 0 and ln 0 a value, so a claim also says that each last argument is in its domain.
_DOMAINS = {Op.DIVIDE: "{} <> 0", Op.SQRT: "0 <= {}", Op.LOG: "0 < {}", Op.APPLY: "0 < {}"}


def formula(term: Term, *arguments: Term) -> str:
    """A number that depends on these variables, as a function of their sizes and of them."""
    sizes = _sizes([axis for each in arguments for axis in each.axes])
    binders = (f"({_name(each.detail)} : {_array_type(each.ndim)})" for each in arguments)
    return f"fun ({' '.join(sizes)} : nat) {' '.join(binders)} => {_entry(term, (), 0)}"


def claim(clause: Property) -> list[str]:
    """The lines of: for all sizes and inputs, the premises give witnesses and the conclusions."""
    relation = clause.trace()
    given = [each for each in clause.inputs if not each.exists]
    found = [each for each in clause.inputs if each.exists]
    sizes = _sizes([axis for each in clause.inputs for axis in each.axes])
    binders = [*(f"({size} : nat)" for size in sizes), *map(_binder, given)]
    premises = [*(f"(0 < {size})%nat" for size in sizes), *_kinds(given)]
    premises += map(_comparison, relation.premises)
    *conclusions, defined = [*_kinds(found), *map(_comparison, relation.conclusions), "True"]
    if conditions := dict.fromkeys(_domain_conditions(relation)):
        defined = "(" + " /\\ ".join(conditions) + ")"
    return [
        *([f"forall {' '.join(binders)},"] if binders else []),
        *(f"{premise} ->" for premise in premises),
        *(f"exists {_binder(each)}," for each in found),
        *(f"{conclusion} /\\" for conclusion in conclusions),
        defined,
    ]


def _name(name: str, ending: str = "'") -> str:
    if not (name.isascii() and name.isidentifier()):
        raise UntraceableError(f"{name!r} is not a name in Coq")
    return name + ending


def _sizes(axes: Sequence[Axis]) -> list[str]:
    return list(dict.fromkeys(_name(run, "_") for axis in axes for run in axis if run != ONE))


def _length(axis: Axis) -> str:
    first, *rest = axis
    if first == ONE:
        return f"(S {_length(tuple(rest))})" if rest else "(S O)"
    return f"({_name(first, '_')} + {_length(tuple(rest))})%nat" if rest else _name(first, "_")


def _array_type(ndim: int) -> str:
    return "nat -> " * ndim + "R"


def _binder(input: Input) -> str:
    kind = "R -> R" if input.kind is Kind.CONVEX else _array_type(len(input.axes))
    return f"({_name(input.name)} : {kind})"


def _kinds(inputs: Sequence[Input]) -> Iterator[str]:
    for each in inputs:
        if each.kind is Kind.ROW:
            yield f"row {_length(each.axes[0])} {_name(each.name)}"
        elif each.kind is Kind.CONVEX:
            yield f"convex {_name(each.name)}"


def _comparison(relation: Relation) -> str:
    sign = _COMPARISONS.get(relation.comparison, relation.comparison)
    axes = (relation.left - relation.right).axes
    return _at_every_entry(f"{{}} {sign} {{}}", axes, relation.left, relation.right)


def _domain_conditions(relation: Relation) -> Iterator[str]:
    for node in ordered(side for each in relation.conclusions for side in (each.left, each.right)):
        if node.op in _DOMAINS:
            last = node.args[-1]
            if not (last.op is Op.CONSTANT and last.detail > 0):
                yield _at_every_entry(_DOMAINS[node.op], last.axes, last)


def _at_every_entry(template: str, axes: Sequence[Axis], *terms: Term) -> str:
    indices = [f"i{depth}" for depth in range(len(axes))]
    text = template.format(*(_broadcast(term, indices, len(axes)) for term in terms))
    for axis, index in reversed(list(zip(axes, indices, strict=True))):
        text = f"each {_length(axis)} (fun {index} => {text})"
    return text


def _broadcast(term: Term, indices: Sequence[str], depth: int) -> str:
    own = zip(term.axes, indices[len(indices) - term.ndim :], strict=True)
    return _entry(term, ["O" if axis == (ONE,) else index for axis, index in own], depth)


def _entry(term: Term, at: Sequence[str], depth: int) -> str:
    """One entry of `term`. The names i0 to i(depth − 1) are taken."""
    if term.op is Op.VARIABLE:
        return f"({_name(term.detail)} {' '.join(at)})" if at else _name(term.detail)
    if term.op is Op.CONSTANT:
        return _number(term.detail)
    if term.op is Op.LENGTH:
        return f"(INR {_length(term.args[0].axes[term.detail])})"
    if term.op is Op.IDENTITY:
        return f"(basis {' '.join(at)})"
    if template := _template(term):
        return template.format(*(_broadcast(arg, at, depth) for arg in term.args))
    return _reindexed(term, list(at), depth)


def _number(value: Fraction) -> str:
    return f"({value.numerator} / {value.denominator})" if value.denominator > 1 else f"({value})"


def _template(term: Term) -> str | None:
    if term.op is Op.POWER:
        return "(Rsqr {})" if term.detail == 2 else f"({{}} ^ {term.detail})"
    if term.op is Op.APPLY:
        return f"({_name(term.detail)} {{}})"
    return _ELEMENTWISE.get(term.op)


def _reindexed(term: Term, at: list[str], depth: int) -> str:
    first, fresh = term.args[0], f"i{depth}"
    if term.op is Op.TRANSPOSE:
        return _entry(first, at[::-1], depth)
    if term.op is Op.MATMUL:
        left = _entry(first, [at[0], fresh], depth + 1)
        right = _entry(term.args[1], [fresh, at[1]], depth + 1)
        return f"(sum {_length(first.axes[1])} (fun {fresh} => {left} * {right}))"
    if term.op in _REDUCTIONS:
        body = _entry(first, _inserted(at, term.detail, fresh), depth + 1)
        return (
            f"({_REDUCTIONS[term.op]} {_length(first.axes[term.detail])} (fun {fresh} => {body}))"
        )
    if term.op is Op.FIRST:
        return _entry(first, _inserted(at, term.detail, "O"), depth)
    if term.op not in (Op.REST, Op.EXPAND, Op.CONCATENATE):
        raise UntraceableError(f"{term.op} has no translation into Coq")
    index = at.pop(term.detail)
    if term.op is Op.REST:
        return _entry(first, _inserted(at, term.detail, f"(S {index})"), depth)
    if term.op is Op.EXPAND:
        return _entry(first, at, depth)
    return f"({_joined(_parts(term, term.detail), term.detail, at, depth)} {index})"


def _inserted(indices: Sequence[str], axis: int, index: str) -> list[str]:
    place = len(indices) + 1 + axis
    return [*indices[:place], index, *indices[place:]]


def _parts(term: Term, axis: int) -> list[Term]:
    if term.op is Op.CONCATENATE and term.detail == axis:
        return [part for arg in term.args for part in _parts(arg, axis)]
    return [term]


def _joined(parts: Sequence[Term], axis: int, others: Sequence[str], depth: int) -> str:
    """The parts end to end, as a function of the index along `axis`."""
    first, *rest = parts
    fresh = f"i{depth}"
    whole = f"(fun {fresh} => {_entry(first, _inserted(others, axis, fresh), depth + 1)})"
    if not rest:
        return whole
    later = _joined(rest, axis, others, depth)
    if first.axes[axis] == (ONE,):
        return f"(prepend {_entry(first, _inserted(others, axis, 'O'), depth)} {later})"
    return f"(stack {_length(first.axes[axis])} {whole} {later})"
