"""The model language, from text to a syntax tree. Nothing in a model is ever run."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedInput, UnexpectedToken
from lark.lark import PostLex
from platformdirs import user_cache_path

from symbayes.errors import InputError, excerpt

MAX_MODEL_BYTES = 10**6
MAX_NESTING = 100


@dataclass(frozen=True, eq=False)
class Node:
    kind: str  # the grammar's rule, or "word" for a name, a number or an operator
    parts: tuple["Node", ...]
    text: str
    line: int
    column: int
    depth: int = field(default=0, repr=False)

    def names(self) -> set[str]:
        return (
            {self.parts[0].text} if self.kind == "name" else {n for part in self.parts for n in part.names()}
        )


class _Builder(Transformer[Token, Node]):
    def __default__(self, data: str, children: list[Any], meta: object) -> Any:
        if data.startswith("_"):  # Lark's own rule for a repetition, which it will inline
            return super().__default__(data, children, meta)  # type: ignore[no-untyped-call]
        parts = tuple(
            Node("word", (), str(c), c.line or 0, c.column or 0) if isinstance(c, Token) else c
            for c in children
            if c is not None
        )
        line, column = (parts[0].line, parts[0].column) if parts else (1, 1)
        depth = max((p.depth for p in parts), default=0) + (
            data in ("power", "negative", "positive", "index")
        )
        if depth > MAX_NESTING:
            raise _TooDeep(line)
        return Node(str(data), parts, "", line, column, depth)


class _TooDeep(Exception):
    pass


class _Brackets(PostLex):
    """A line continues inside brackets."""

    always_accept = ("_NEWLINE",)

    def process(self, stream: Iterator[Token]) -> Iterator[Token]:
        opened: list[Token] = []
        for token in stream:
            if token in ("(", "["):
                opened.append(token)
            elif token in (")", "]") and opened:
                opened.pop()
            if len(opened) > MAX_NESTING:
                raise _TooDeep(token.line)
            if not (opened and token.type == "_NEWLINE"):
                yield token


@cache
def _parser() -> Lark:
    grammar = Path(__file__).with_name("model.lark")
    # Lark's tables are a pickle, so they go to the user's own folder, and not to a shared temporary one.
    folder = user_cache_path("symbayes", appauthor=False)
    with suppress(OSError):  # Lark then builds them each time
        folder.mkdir(parents=True, exist_ok=True)
    return Lark(
        grammar.read_text(encoding="utf-8"),
        parser="lalr",
        start=["model", "expression", "condition"],
        postlex=_Brackets(),
        transformer=_Builder(),
        cache=str(folder / "model.lark.cache"),
    )


@lru_cache(maxsize=128)
def parse(text: str, origin: str, start: str = "model") -> Node:
    """The tree of a model, an expression or a condition. `origin` is what an error calls the text."""
    if len(text) > MAX_MODEL_BYTES:
        raise InputError(f"{origin}: the text passes the limit of 1 MB. Put long lists in a file for --data.")
    try:
        tree: Any = _parser().parse(text + "\n" if start == "model" else text.replace("\n", " "), start=start)
    except _TooDeep as error:
        raise InputError(
            f"{origin}, line {error}: nesting passes the limit of {MAX_NESTING}. Name a part."
        ) from None
    except UnexpectedInput as error:
        raise InputError(_complaint(error, text, origin, start)) from None
    return tree  # type: ignore[no-any-return]


def _complaint(error: UnexpectedInput, text: str, origin: str, start: str) -> str:
    token = error.token if isinstance(error, UnexpectedToken) else None
    line, found = max(error.line, 1), str(token) if token is not None else getattr(error, "char", "")
    place = (
        f"{origin}, line {line}, column {error.column}"
        if start == "model"
        else f"{origin}: in '{excerpt(text)}'"
    )
    unclosed = _unclosed(text, line)
    if unclosed and (not found or unclosed < line):
        return f"{origin}, line {unclosed}: a bracket is not closed. Add the missing ) or ]."
    cause = f"'{excerpt(found)}' is not expected here" if found.strip() else "the line ends too soon"
    expected = getattr(error, "expected", None) or getattr(error, "allowed", None) or ()
    mends = {
        "COLON": "End a hypothesis's first line with a colon.",
        "TILDE": "Write name = value, name ~ Distribution(…), given a < b, or hypothesis name:.",
        "NUMBER": "Put a number, a name or a bracket there.",
        "RELATION": "Write a comparison, such as a < b.",
    }
    mend = next(
        (m for terminal, m in mends.items() if terminal in expected),
        "Look for a missing *, comma or bracket.",
    )
    return f"{place}: {cause}. {mend}"


def _unclosed(text: str, before: int) -> int:
    """The line of the outermost bracket that is never closed, or 0."""
    opened: list[int] = []
    for number, line in enumerate(text.split("\n"), 1):
        for bracket in re.findall(r"[][()]", line.partition("#")[0]):
            opened = [*opened, number] if bracket in "([" else opened[:-1]
    return opened[0] if opened and opened[0] <= before else 0


def read_text(path: str | Path) -> str:
    """A model file or a claims file."""
    try:
        with open(path, encoding="utf-8-sig") as file:
            text = file.read(MAX_MODEL_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path.") from None
    except ValueError:
        raise InputError(f"{path}: this is not UTF-8 text. Save it as UTF-8.") from None
    if len(text.encode()) > MAX_MODEL_BYTES:
        raise InputError(f"{path}: the file passes the limit of 1 MB. Put long lists in a file for --data.")
    return text


_BINDING = {"sum": 1, "product": 2, "negative": 2, "positive": 2, "power": 3}


def unparse(node: Node, within: int = 0) -> str:
    """The text of a tree, on one line."""
    kind, parts, binding = node.kind, node.parts, _BINDING.get(node.kind, 0)
    inner = [unparse(part, binding) for part in parts]
    match kind:
        case "word":
            return node.text
        case "sum" | "chain" | "given":
            text = " ".join(inner)
        case "product":
            text = "".join(" * " if word in "*×·" else word for word in inner)
        case "list":
            text = f"[{', '.join(inner[1:])}]"
        case "call":
            text = f"{inner[0]}({', '.join(inner[1:])})"
        case "truth":
            text = f"({inner[0]})"
        case "index":
            text = f"{unparse(parts[0], 3)}[{inner[1]}]"
        case _:
            joints = {
                "power": "^",
                "range": "..",
                "keyword": "=",
                "definition": " = ",
                "draw": " ~ ",
                "condition": " and ",
            }
            text = joints.get(kind, "").join(inner)
    return f"({text})" if 0 < binding <= within else text
