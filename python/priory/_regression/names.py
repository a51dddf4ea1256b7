"""Finds parameters by name, and reads linear inequalities between them."""

from __future__ import annotations

import ast
import itertools
import math
import re
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from priory._tables import suggest

# A linear combination, by the place of each parameter. The constant has the place -1.
Linear = dict[int, float]


def _loose(name: str) -> str:
    return "".join(name.split()).replace('"', "'").replace("`", "").replace("**", "^")


class Inequality(NamedTuple):
    """The statement that Σ weight × parameter is above a bound."""

    weights: Linear
    bound: float
    strict: bool


class Names:
    """Parameters' names, which may be typed with other spaces or quotes than they have."""

    def __init__(self, names: Iterable[str]) -> None:
        self.places = {name: place for place, name in enumerate(names)}

    @cached_property
    def _loose_places(self) -> dict[str, int | None]:
        places: dict[str, int | None] = {}
        for name, place in self.places.items():
            places[_loose(name)] = None if _loose(name) in places else place
        return places

    def get(self, name: object) -> int | None:
        """Give a name's place, if it has one."""
        if not isinstance(name, str):
            return None
        return self.places[name] if name in self.places else self._loose_places.get(_loose(name))

    def find(self, name: object, error: type[Exception] = KeyError, what: str = "parameter") -> int:
        """Give a name's place, or raise with the names that there are."""
        place = self.get(name)
        if place is None:
            raise error(f"there is no {what} {name!r}{suggest(str(name), self.places)}")
        return place

    def _substitute(self, text: str) -> str:
        """Replace each name by a placeholder, taking the longest that matches at each point."""
        ends = [match.end() for match in re.finditer(r"\w+|\S", text)]
        code, position = "", 0
        while token := re.compile(
            r"`([^`]*)`|(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?(?!\w)|[\w.]+|[<>]=?|\S"
        ).search(text, position):
            later = (end for end in reversed(ends) if end >= token.end() and not token[2])
            end = next(
                (end for end in later if self.get(text[token.start() : end]) is not None),
                token.end(),
            )
            name = text[token.start() : end] if end > token.end() or token[1] is None else token[1]
            is_word = token[1] is not None or (
                re.match(r"\w", name) and not token[2] and name != "and"
            )
            code += (
                f" _{self.find(name, ValueError)}"
                if is_word or (self.get(name) is not None and not token[2])
                else f" {name}"
            )
            position = end
        return code.strip()

    def inequalities(self, text: str) -> list[Inequality]:
        """Read inequalities such as "a > 2*b", "0 < a < 1" or "a > 0 and b > 0"."""
        if not isinstance(text, str):
            raise TypeError(
                f"the statement must be text such as 'a > 0', not a {type(text).__name__}"
            )
        refusal = ValueError(
            f"{text[:200]!r} is not a linear inequality; write one such as 'a > 2*b', "
            "with odd names inside `backticks`"
        )
        if len(text) > 2000:
            raise refusal
        code = self._substitute(text)
        try:
            tree = ast.parse(code, mode="eval").body
            is_conjunction = isinstance(tree, ast.BoolOp) and isinstance(tree.op, ast.And)
            found = [
                each
                for node in (getattr(tree, "values", []) if is_conjunction else [tree])
                for each in _chain(node)
            ]
        except (SyntaxError, ArithmeticError, RecursionError, MemoryError, ValueError):
            raise refusal from None
        return found


def _chain(node: ast.expr) -> list[Inequality]:
    if not isinstance(node, ast.Compare):
        raise SyntaxError
    found, sides = [], [_linear(side) for side in (node.left, *node.comparators)]
    for test, (left, right) in zip(node.ops, itertools.pairwise(sides), strict=True):
        if not isinstance(test, ast.Lt | ast.LtE | ast.Gt | ast.GtE):
            raise SyntaxError
        weights = (
            _add(left, right, -1) if isinstance(test, ast.Gt | ast.GtE) else _add(right, left, -1)
        )
        if not all(map(math.isfinite, weights.values())) or set(weights) == {-1}:
            raise ArithmeticError
        bound = -weights.pop(-1, 0.0)
        found.append(Inequality(weights, bound, isinstance(test, ast.Lt | ast.Gt)))
    return found


def _add(left: Linear, right: Linear, factor: float) -> Linear:
    return {place: left.get(place, 0.0) + factor * right.get(place, 0.0) for place in left | right}


def _linear(node: ast.expr) -> Linear:
    match node:
        case ast.Constant(value=int() | float() as value):
            return {-1: float(value)}
        case ast.Name(id=name):
            return {int(name[1:]): 1.0}
        case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign, operand=operand):
            return _add({}, _linear(operand), -1 if isinstance(sign, ast.USub) else 1)
        case ast.BinOp(left=first, op=op, right=second):
            left, right = _linear(first), _linear(second)
            if isinstance(op, ast.Add | ast.Sub):
                return _add(left, right, 1 if isinstance(op, ast.Add) else -1)
            if isinstance(op, ast.Mult) and set(left) == {-1}:
                return _add({}, right, left[-1])
            if isinstance(op, ast.Mult | ast.Div) and set(right) == {-1}:
                return _add({}, left, right[-1] if isinstance(op, ast.Mult) else 1 / right[-1])
    raise SyntaxError
