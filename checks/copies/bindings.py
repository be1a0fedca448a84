"""The expressions from which each variable and each field in a file gets its values."""

import ast
from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

Function = ast.FunctionDef | ast.Lambda
Scope = tuple[Function, ...]  # The functions around a place, from the outside in.


class Slot(NamedTuple):
    """A variable of a function, or of the module. A field is known by its name alone."""

    name: str
    owner: Function | str


MODULE, FIELD = "module", "field"


class Bindings:
    def __init__(self, module: ast.Module) -> None:
        self.values: dict[Slot, list[tuple[ast.expr, Scope]]] = defaultdict(list)
        self.defaults: dict[Slot, ast.expr] = {}
        self.scopes: dict[int, list[Scope]] = defaultdict(list)  # By a function's first line.
        self._functions: dict[str, list[Function]] = defaultdict(list)  # By the name called.
        nodes = list(ast.walk(module))
        for holder in nodes:
            for node in ast.iter_child_nodes(holder):
                if isinstance(node, ast.FunctionDef):
                    called = getattr(holder, "name", "") if node.name == "__init__" else node.name
                    self._functions[called].append(node)
        self._globals = {n for x in nodes if isinstance(x, ast.Global) for n in x.names}
        self.imports = [x for x in nodes if isinstance(x, ast.ImportFrom)]
        self.has_halves = any(map(_names_a_half, nodes))
        self._changes: list[tuple[str, ast.expr, Scope]] = []  # Those that are made in place.
        pending: list[tuple[ast.AST, Scope, bool]] = [(module, (), False)]
        for node, scope, is_class in pending:
            inner = self._visit(node, scope, is_class)
            pending += [(child, *inner) for child in ast.iter_child_nodes(node)]
        self._follow_changes()

    def slot(self, name: str, scope: Scope) -> Slot:
        slots = (Slot(name, function) for function in reversed(scope))
        return next((each for each in slots if each in self.values), Slot(name, MODULE))

    def _visit(self, node: ast.AST, scope: Scope, is_class: bool) -> tuple[Scope, bool]:
        """Returns the scope of its children, and whether they are in the body of a class."""
        match node:
            case ast.FunctionDef() | ast.Lambda():
                self._enter(node, scope)
                scope, is_class = (*scope, node), False
            case ast.ClassDef():
                is_class = True
            case ast.Assign(targets, value):
                for target in targets:
                    self._bind(target, value, scope, is_class)
            case (
                ast.AnnAssign(target, value=ast.expr() as value)
                | ast.NamedExpr(target, value)
                | ast.For(target, value)
                | ast.comprehension(target, value)
            ):
                self._bind(target, value, scope, is_class)
            case ast.Expr(ast.Call(_, [_, ast.Constant(str(name)), value]) as call) if (
                "setattr" in last_name(call.func)
            ):
                self.values[Slot(name, FIELD)].append((value, scope))
            case ast.Expr(ast.Call(function, arguments) as call) if last_name(function) != "print":
                # It is there to change something, as `x.append(y)` and `normalise(x)` are.
                for changed in (getattr(function, "value", None), *arguments[:1]):
                    self._change(changed, call, scope)
            case ast.AugAssign(target, operation, value):
                self._change(target, ast.BinOp(target, operation, value), scope)
            case ast.Call():
                self._pass(node, scope)
        return scope, is_class

    def _enter(self, function: Function, scope: Scope) -> None:
        first = min(x.lineno for x in (function, *getattr(function, "decorator_list", ())))
        self.scopes[first].append((*scope, function))
        given = function.args
        by_place = zip(reversed(_parameters(function)), reversed(given.defaults), strict=False)
        by_name = zip(given.kwonlyargs, given.kw_defaults, strict=True)
        defaults = {parameter.arg: default for parameter, default in (*by_place, *by_name)}
        for parameter in (*_parameters(function), *given.kwonlyargs):
            slot = Slot(parameter.arg, function)
            self.values[slot].append((ast.Constant(None), scope))  # Anything may be passed.
            for call in getattr(function, "decorator_list", ()):  # Such as pytest's parametrize.
                self.values[slot] += [(each, scope) for each in getattr(call, "args", ())]
            if default := defaults.get(parameter.arg):
                self.defaults[slot] = default
                self.values[slot].append((default, scope))

    def _bind(self, target: ast.expr, value: ast.expr, scope: Scope, is_class: bool) -> None:
        match target, value:
            case ast.Tuple(targets), ast.Tuple(values) if len(targets) == len(values):
                for pair in zip(targets, values, strict=True):
                    self._bind(*pair, scope, is_class)
            case ast.Tuple(targets) | ast.List(targets), _:
                for each in targets:
                    self._bind(each, value, scope, is_class)
            case ast.Subscript(holder), _:
                self._change(holder, value, scope)
            case ast.Starred(holder), _:
                self._bind(holder, value, scope, is_class)
            case ast.Attribute(attr=name), _:
                self.values[Slot(name, FIELD)].append((value, scope))
            case ast.Name(name), _:
                is_local = scope and name not in self._globals
                owner = FIELD if is_class else scope[-1] if is_local else MODULE
                self.values[Slot(name, owner)].append((value, scope))

    def _pass(self, call: ast.Call, scope: Scope) -> None:
        """A class or `partial` may keep an argument as a field: by its keyword, or their name."""
        called = last_name(call.func)
        by_name = [(each.arg or called, each.value) for each in call.keywords]
        functions = self._functions[called]
        for function in functions:
            names = [each.arg for each in _parameters(function) if each.arg not in ("self", "cls")]
            for name, value in (*zip(names, call.args, strict=False), *by_name):
                self.values[Slot(name, function)].append((value, scope))
        for name, value in (*((called, x) for x in call.args), *by_name):
            self.values[Slot(name, FIELD)].append((value, scope))
            if name == "out":
                self._change(value, call, scope)

    def _change(self, target: ast.expr | None, value: ast.expr, scope: Scope) -> None:
        if isinstance(target, ast.Subscript):
            self._change(target.value, value, scope)
        elif isinstance(target, ast.Attribute):
            self.values[Slot(target.attr, FIELD)].append((value, scope))
        elif isinstance(target, ast.Name):
            self._changes.append((target.id, value, scope))

    def _follow_changes(self) -> None:
        """At the top of a file, a change also reaches what its variable is a view of."""
        for name, value, scope in self._changes:
            earlier = self.values[self.slot(name, scope)]
            for source, _ in [] if scope else list(earlier):
                while isinstance(source, ast.Subscript):
                    source = source.value
                if isinstance(source, ast.Name):
                    self.values[Slot(source.id, MODULE)].append((value, scope))
            earlier.append((value, scope))


@lru_cache(maxsize=64)
def bindings_in(module: ast.Module) -> Bindings:
    return Bindings(module)


def last_name(node: ast.expr) -> str:
    return getattr(node, "attr", getattr(node, "id", ""))


def _names_a_half(node: ast.AST) -> bool:
    match node:
        case ast.Call(ast.Attribute(attr="half")) | ast.Attribute(ast.Name("np" | "torch"), "half"):
            return True
        case ast.Attribute(attr=name) | ast.alias(name) | ast.Constant(str(name)):
            return name in ("float16", "bfloat16")
    return False


def _parameters(function: Function) -> list[ast.arg]:
    return [*function.args.posonlyargs, *function.args.args]
