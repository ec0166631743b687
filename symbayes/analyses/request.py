"""A command with its arguments, kept so that its question can be posed again with some of them changed."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from inspect import BoundArguments, signature
from typing import Any, Self

from symbayes.analyses.question import Question


@dataclass(frozen=True)
class Request:
    pose: Callable[..., Question]
    positional: tuple[Any, ...]
    keywords: Mapping[str, Any]

    def question(self) -> Question:
        return self.pose(*self.positional, **self.keywords)

    @property
    def arguments(self) -> Mapping[str, Any]:
        """Those that were given, by name."""
        return self._bound().arguments

    @property
    def with_defaults(self) -> Mapping[str, Any]:
        bound = self._bound()
        bound.apply_defaults()
        return bound.arguments

    def changed(self, overrides: Mapping[str, object]) -> Self:
        bound = self._bound()
        bound.arguments.update(overrides)
        return replace(self, positional=bound.args, keywords=bound.kwargs)

    def _bound(self) -> BoundArguments:
        return signature(self.pose).bind(*self.positional, **self.keywords)
