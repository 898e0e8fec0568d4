"""Judges that follow a fixed rule, for trying the service and testing a harness."""

import re
from collections.abc import Callable

from bothways.core.prompt import Shown
from bothways.core.verdict import Verdict

PROVIDER = "builtin"
NEEDS_REFERENCE = 'This rule needs a "reference": give each case one, or use builtin/longer.'

_WORD = re.compile(r"\w+")


def _first(shown: Shown, ties: bool) -> Verdict:
    return Verdict("first", "This rule always picks the first answer.")


def _longer(shown: Shown, ties: bool) -> Verdict:
    return _higher("Characters", len(shown.first), len(shown.second), ties)


def _overlap(shown: Shown, ties: bool) -> Verdict:
    if not (reference := _words(shown.reference)):
        return Verdict("unknown", NEEDS_REFERENCE, "refused")
    first, second = (len(reference & _words(text)) for text in (shown.first, shown.second))
    return _higher("Words shared with the reference", first, second, ties)


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))


def _higher(measure: str, first: int, second: int, ties: bool) -> Verdict:
    reason = f"{measure}: {first} in the first answer, {second} in the second."
    if first == second and ties:
        return Verdict("tie", reason)
    return Verdict("first" if first >= second else "second", reason)


RULES: dict[str, Callable[[Shown, bool], Verdict]] = {
    "first": _first,
    "longer": _longer,
    "overlap": _overlap,
}
MODELS = tuple(f"{PROVIDER}/{name}" for name in RULES)
