"""The ways in which a question can go unanswered."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input. The message gives the place, the cause and the mend, in a line or two."""


class Undefined(InputError):
    """A quantity that does not exist for these data, such as χ² with an empty margin."""


class Divergent(Undefined):
    """An integral or a sum that is proved to be infinite."""


class OutOfReach(ArithmeticError):
    """A quantity that exists, and of which no digit was reached within the work limits."""


class SelfCheckFailed(OutOfReach):
    """Two routes to one number disagree. The fault is symbayes's own, so no number is given."""

    def __init__(self, what: str) -> None:
        super().__init__(f"A check of symbayes's own work failed: {what}. Please report it, with the model.")


def suggestion(word: str, known: Iterable[str]) -> str:
    """The mend for a name that is not among the known ones."""
    names = list(known)
    by_case = {name.casefold(): name for name in names}
    if close := get_close_matches(word.casefold(), by_case, n=1):
        return f"Did you mean {by_case[close[0]]}?"
    return f"Choose from {', '.join(names[:24])}{', …' * (len(names) > 24)}." if names else ""


def excerpt(text: object, width: int = 40) -> str:
    """A user's text, cut to fit an error message."""
    shown = str(text)
    return shown if len(shown) <= width else shown[: width - 1] + "…"
