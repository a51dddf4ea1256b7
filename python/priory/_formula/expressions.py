"""The columns and calls in a formula. They are interpreted here, and never run as Python."""

from __future__ import annotations

import ast
import inspect
import operator
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from priory._formula import transforms
from priory._formula.transforms import Memory
from priory._tables import Column, Frame, from_array

MAX_LENGTH = 100_000
MAX_DEPTH = 100
NAME = r"""[^\s`~+\-*/:^()|,=<>!&%'"\[\]{};@#\\]+"""
QUOTED = r"""`[^`]*`|'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_PART = re.compile(rf"{QUOTED}|(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?(?!\w)|({NAME})")
_CALL_OR_KEYWORD = re.compile(r"\s*(\(|=(?!=))")
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: np.divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.mod,
    ast.Pow: np.power,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.BitAnd: np.logical_and,
    ast.BitOr: np.logical_or,
    ast.Invert: np.logical_not,
}


class Expression:
    """One factor of a formula: a column, or a call of a listed transform."""

    def __init__(self, text: str) -> None:
        self.columns: list[str] = []
        self._tree: ast.expr | None = None
        if re.fullmatch(rf"{NAME}|`[^`]*`", text):
            self.name = text.strip("`")
            self.columns.append(self.name)
            return
        if len(text) > MAX_LENGTH:
            raise ValueError(f"a call in a formula may have {MAX_LENGTH} characters")
        # Columns become placeholders, so that any name will do. A power binds tighter than the ^ of
        # Python, so the text is parsed once to be shown and once to be evaluated.
        self._shown: list[str] = []
        code = _PART.sub(self._substitute, text)
        try:
            shown = ast.parse(code, mode="eval").body
            self._tree = ast.parse(
                re.sub(rf"{QUOTED}|\^", lambda m: "**" if m[0] == "^" else m[0], code), mode="eval"
            ).body
            self.name = self._show(shown)
        except (SyntaxError, RecursionError, MemoryError, ValueError):
            raise ValueError(f"the formula's {text[:80]!r} cannot be read") from None
        self._check(self._tree, 0)

    @property
    def is_plain(self) -> bool:
        """Whether it is a column as it stands."""
        return self._tree is None

    def calls(self) -> set[str]:
        """Give the names of the transforms that it uses."""
        nodes = ast.walk(self._tree) if self._tree else ()
        return {ast.unparse(node.func) for node in nodes if isinstance(node, ast.Call)}

    def _substitute(self, match: re.Match[str]) -> str:
        text = match[0]
        is_name = match[1] and text not in ("True", "False", "None", "Treatment")
        if not (
            text.startswith("`")
            or (is_name and not _CALL_OR_KEYWORD.match(match.string, match.end()))
        ):
            return text
        self._shown.append(text)
        return f"_{len(self._shown) - 1}"

    def _show(self, node: ast.expr) -> str:
        restore = lambda m: self._shown[int(m[1])] if m[1] else m[0]  # noqa: E731
        return re.sub(rf"{QUOTED}|\b_(\d+)\b(?![(=])", restore, ast.unparse(node))

    def _column(self, node: ast.expr) -> str | None:
        match node:
            case ast.Name(id=name) if re.fullmatch(r"_\d+", name):
                return self._shown[int(name[1:])].strip("`")
            case ast.Call(func=ast.Name(id="Q"), args=[ast.Constant(value=str(name))], keywords=[]):
                return name
        return None

    def _check(self, node: ast.expr, depth: int) -> None:
        """Refuse all but the listed kinds of node, and note the columns."""
        if depth > MAX_DEPTH:
            raise ValueError(f"a call in a formula may nest {MAX_DEPTH} operations")
        children: list[ast.expr] = []
        match node:
            case _ if (column := self._column(node)) is not None:
                self.columns += [column] * (column not in self.columns)
            case ast.Constant(value=int() | float() | str() | None) | ast.Name(id="Treatment"):
                pass
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
                children = [left, right]
            case ast.Compare(left=left, ops=[test], comparators=[right]) if (
                type(test) in _OPERATORS
            ):
                children = [left, right]
            case ast.UnaryOp(op=sign, operand=operand) if type(sign) in _OPERATORS:
                children = [operand]
            case ast.List(elts=items) | ast.Tuple(elts=items):
                children = items
            case ast.Call(func=function, args=arguments, keywords=keywords):
                transforms.find(ast.unparse(function), self.name)
                children = [*arguments, *(keyword.value for keyword in keywords)]
            case _:
                raise ValueError(
                    f"{self.name} has {self._show(node)!r}, which a formula cannot use"
                )
        for child in children:
            self._check(child, depth + 1)

    def evaluate(self, frame: Frame, memory: Memory) -> Column:
        """Compute the factor. `memory` holds what transforms learned from the first rows."""
        if self._tree is None:
            return frame.columns[self.name]
        try:
            with np.errstate(all="ignore"):
                result = self._value(self._tree, frame, memory)
        except (TypeError, OverflowError) as error:
            raise ValueError(f"{self.name} cannot be computed: {error}") from None
        if not isinstance(result, Column):
            if np.ndim(result) == 0 and not isinstance(result, str | None):
                result = np.full(frame.n, result)
            if (
                not isinstance(result, np.ndarray)
                or len(result) != frame.n
                or result.dtype.kind not in "biuf"
            ):
                raise ValueError(f"{self.name} does not give a column")
            result = from_array(result)
        return result

    def _operand(self, node: ast.expr, frame: Frame, memory: Memory) -> Any:
        value = self._value(node, frame, memory)
        if isinstance(value, Column):
            return value.numbers(self._show(node))
        if isinstance(value, str | list | None):
            raise TypeError(f"{self._show(node)} is not a number")
        # Floats throughout, so that no power of whole numbers can wrap round or run for ever.
        return np.asarray(value, dtype=float)

    def _value(self, node: ast.expr, frame: Frame, memory: Memory) -> Any:
        match node:
            case _ if (name := self._column(node)) is not None:
                return frame.columns[name]
            case ast.Constant(value=value):
                return value
            case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as number)):
                return -number
            case ast.UnaryOp(op=sign, operand=operand):
                return _OPERATORS[type(sign)](self._operand(operand, frame, memory))
            case ast.Compare(
                left=left,
                ops=[ast.Eq() | ast.NotEq() as test],
                comparators=[ast.Constant(value=str(level))],
            ):
                return transforms.equals(self._value(left, frame, memory), level) == isinstance(
                    test, ast.Eq
                )
            case (
                ast.BinOp(left=left, op=op, right=right)
                | ast.Compare(left=left, ops=[op], comparators=[right])
            ):
                return _OPERATORS[type(op)](
                    self._operand(left, frame, memory), self._operand(right, frame, memory)
                )
            case ast.List(elts=items) | ast.Tuple(elts=items):
                return [self._value(item, frame, memory) for item in items]
            case ast.Call():
                return self._call(node, frame, memory)
        return transforms.Treatment()

    def _call(self, node: ast.Call, frame: Frame, memory: Memory) -> Any:
        function = transforms.find(ast.unparse(node.func), self.name)
        if isinstance(function, np.ufunc):
            if node.keywords or len(node.args) != function.nin:
                raise TypeError(f"{function.__name__} takes {function.nin} argument(s)")
            return function(*(self._operand(each, frame, memory) for each in node.args))
        arguments = [self._value(each, frame, memory) for each in node.args]
        keywords = {str(each.arg): self._value(each.value, frame, memory) for each in node.keywords}
        if arguments and "learn" in inspect.signature(function).parameters:
            arguments[0] = self._operand(node.args[0], frame, memory)
            if arguments[0].ndim != 1:
                raise TypeError("its first argument must be one column")
            return function(*arguments, **keywords, learn=memory.learner(self._show(node)))
        return function(*arguments, **keywords)
