"""Parses a formula into terms, by Wilkinson and Rogers' algebra."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from priory._core import MAX_COLUMNS
from priory._formula.expressions import NAME, QUOTED, Expression

MAX_LENGTH = 1_000_000
MAX_NESTING = 40
MAX_ORDER = 12
_TOKEN = re.compile(rf"\s*({QUOTED}|\*\*|\|\||{NAME}|\S)")

# The names of the factors that are multiplied together. The intercept is the empty product.
Term = tuple[str, ...]


@dataclass(frozen=True)
class GroupTerm:
    """Terms whose coefficients vary with the levels of some factors, as in `(x | g)`."""

    terms: tuple[Term, ...]
    by: Term
    correlated: bool


@dataclass(frozen=True)
class Formula:
    """A response and its terms, main effects first and otherwise as they were written."""

    response: str
    terms: tuple[Term, ...]
    groups: tuple[GroupTerm, ...]
    factors: dict[str, Expression]

    def columns(self, response: bool = True) -> list[str]:
        """Give the names of the columns that the formula reads."""
        names = [self.response] if response else []
        names += self.predictors()
        return list(dict.fromkeys(c for name in names for c in self.factors[name].columns))

    def predictors(self) -> list[str]:
        """Give the names of the factors on the right."""
        terms = [*self.terms, *(t for group in self.groups for t in (*group.terms, group.by))]
        return list(dict.fromkeys(name for term in terms for name in term))


@dataclass
class _Sum:
    terms: dict[frozenset[str], Term] = field(default_factory=dict)
    # Whether a 1 or a 0 has had its say on the intercept.
    intercept: bool | None = None

    def add(self, terms: Sequence[Term]) -> _Sum:
        for term in terms:
            self.terms.setdefault(frozenset(term), term)
            if len(self.terms) > MAX_COLUMNS or len(term) > MAX_ORDER:
                raise ValueError(
                    f"a formula may have {MAX_COLUMNS} terms, of {MAX_ORDER} factors each"
                )
        return self

    def listed(self) -> list[Term]:
        return list(self.terms.values())

    def ordered(self) -> tuple[Term, ...]:
        return (*([()] if self.intercept is not False else []), *sorted(self.listed(), key=len))


def _products(left: Sequence[Term], right: Sequence[Term]) -> list[Term]:
    if len(left) * len(right) > 20 * MAX_COLUMNS:
        raise ValueError(f"a formula may have {MAX_COLUMNS} terms")
    return [tuple(dict.fromkeys(a + b)) for a in left for b in right]


def _tokens(text: str) -> Iterator[str]:
    """Split a formula, keeping each call whole."""
    start = depth = 0
    for match in _TOKEN.finditer(text):
        token = match[1]
        if depth:
            depth += (token == "(") - (token == ")")
            if depth > MAX_NESTING:
                raise ValueError(f"a formula may nest {MAX_NESTING} deep")
            if depth == 1:
                depth = 0
                yield text[start : match.end()]
        elif re.fullmatch(NAME, token) and re.compile(r"\s*\(").match(text, match.end()):
            start, depth = match.start(1), 1
        else:
            yield token
    if depth:
        raise ValueError(f"the formula lacks a ')' to close {text[start : start + 40]!r}")


class _Parser:
    def __init__(self, text: str, others: Sequence[str]) -> None:
        self.tokens, self.others = [*_tokens(text), ""][::-1], others
        self.factors: dict[str, Expression] = {}
        self.groups: list[GroupTerm] = []
        self.response, self.depth = "", 0

    def take(self, *wanted: str) -> str | None:
        return self.tokens.pop() if self.tokens[-1] in wanted else None

    def unexpected(self, expected: str) -> ValueError:
        found = repr(self.tokens[-1]) if self.tokens[-1] else "its end"
        return ValueError(
            f"the formula has {found} where {expected} should be; write it as 'y ~ a + b', with "
            "arithmetic inside I(...) and odd names inside `backticks`"
        )

    def factor(self, text: str) -> str:
        expression = Expression(text)
        if self.factors.setdefault(expression.name, expression).columns != expression.columns:
            raise ValueError(
                f"{expression.name} is both a column's name and a call; rename the column"
            )
        return expression.name

    def formula(self) -> Formula:
        if not re.match(rf"{NAME}|`", self.tokens[-1]):
            raise self.unexpected("the response")
        self.response = self.factor(self.tokens.pop())
        if not self.take("~"):
            raise self.unexpected("'~'")
        terms = self.sum().ordered()
        if self.tokens[-1]:
            raise self.unexpected("an operator")
        formula = Formula(self.response, terms, tuple(self.groups), self.factors)
        if self.response in formula.predictors():
            raise ValueError(f"{self.response} is on both sides of the formula")
        return formula

    def sum(self) -> _Sum:
        total, sign = _Sum(), self.take("+", "-") or "+"
        while True:
            groups = len(self.groups)
            part = self.product()
            if part.intercept is not None:
                total.intercept = part.intercept == (sign == "+")
            if sign == "+":
                total.add(part.listed())
            elif len(self.groups) > groups:
                raise ValueError("a group term cannot be subtracted")
            for key in part.terms if sign == "-" else ():
                total.terms.pop(key, None)
            if not (next_sign := self.take("+", "-")):
                return total
            sign = "-" if next_sign == "-" or self.take("-") else "+"

    def operands(self, operator: str, *sums: _Sum) -> list[list[Term]]:
        if any(each.intercept is not None or not each.terms for each in sums):
            raise ValueError(
                f"'{operator}' in a formula joins columns; put arithmetic inside I(...)"
            )
        return [each.listed() for each in sums]

    def product(self) -> _Sum:
        total = self.interaction()
        while operator := self.take("*", "/"):
            left, right = self.operands(operator, total, self.interaction())
            nest = [tuple(dict.fromkeys(name for term in left for name in term))]
            total.add(
                [*right, *_products(left, right)] if operator == "*" else _products(nest, right)
            )
        return total

    def interaction(self) -> _Sum:
        total = self.power()
        while self.take(":"):
            total = _Sum().add(_products(*self.operands(":", total, self.power())))
        return total

    def power(self) -> _Sum:
        total = self.atom()
        if operator := self.take("**", "^"):
            (base,), exponent = self.operands(operator, total), self.tokens[-1]
            if len(base) == 1:
                term = ":".join(base[0])
                raise ValueError(
                    f"in a formula {term}{operator}{exponent} would mean just {term}; "
                    f"write I({term}{operator}{exponent}) for its power"
                )
            if not re.fullmatch(r"[1-9]\d?", exponent):
                raise self.unexpected("a whole number")
            for _ in range(min(int(self.tokens.pop()), len(base)) - 1):
                total.add(_products(total.listed(), base))
        return total

    def atom(self) -> _Sum:
        if self.take("("):
            return self.parenthesised()
        if constant := self.take("0", "1"):
            return _Sum(intercept=constant == "1")
        if self.take("."):
            rest = [name for name in self.others if name not in self.factors[self.response].columns]
            return _Sum().add(
                [(self.factor(f"Q({name!r})" if "`" in name else f"`{name}`"),) for name in rest]
            )
        if not re.match(rf"{NAME}|`.", self.tokens[-1]) or re.fullmatch(r"[\d.]+", self.tokens[-1]):
            raise self.unexpected("a column")
        return _Sum().add([(self.factor(self.tokens.pop()),)])

    def parenthesised(self) -> _Sum:
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise ValueError(f"a formula may nest {MAX_NESTING} deep")
        groups, inner = len(self.groups), self.sum()
        if bar := self.take("|", "||"):
            (levels,) = self.operands(bar, self.sum())
            if len(self.groups) > groups or not inner.ordered():
                raise ValueError("a group term needs ordinary terms on its left, as in (1 + x | g)")
            self.groups += [GroupTerm(inner.ordered(), by, bar == "|") for by in levels]
            inner = _Sum()
        if not self.take(")"):
            raise self.unexpected("')'")
        self.depth -= 1
        return inner


def has_dot(text: str) -> bool:
    """Say whether a formula uses `.`, which stands for every other column."""
    return "." in text and "." in _tokens(text)


@lru_cache(maxsize=64)
def parse(text: str, others: tuple[str, ...] = ()) -> Formula:
    """Parse a formula, in which `.` stands for those of `others` that the response does not use."""
    if len(text) > MAX_LENGTH:
        raise ValueError(f"a formula may have {MAX_LENGTH} characters")
    return _Parser(text, others).formula()
