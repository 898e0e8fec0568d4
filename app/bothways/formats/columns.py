"""Which column, or key, of a file holds which field."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from bothways.core.wording import listed, quoted
from bothways.errors import Invalid
from bothways.formats.system_columns import SYSTEM_COLUMN, system_columns

MAX_COLUMNS = 1000
_ANSWER_WORDS = ("answer", "response", "output", "completion")
_ANSWER_SOURCES = ("model", "llm", "actual", "generated", "predicted")


def _side(letter: str, number: str, *roles: str) -> list[str]:
    names = [*roles, f"conversation{letter}"]
    for word in _ANSWER_WORDS:
        names += [word + letter, letter + word, word + number]
        names += [name for role in roles for name in (role + word, word + role)]
    return names


# Spelled as `squeezed` gives them.
_ALIASES: dict[str, Sequence[str]] = {
    "id": ("caseid", "uid", "questionid", "sampleid", "exampleid", "pairid", "promptid", "testid"),
    "task": ("prompt", "question", "input", "instruction", "query", "messages", "conversation"),
    "a": _side("a", "1", "baseline", "old"),
    "b": _side("b", "2", "candidate", "new"),
    "answer": (
        *("response", "output", "completion", "generation", "generatedtext"),
        *("prediction", "pred", "predicted"),
        *(by + word for by in _ANSWER_SOURCES for word in _ANSWER_WORDS),
    ),
    "answers": ("responses", "outputs"),
    "reference": (
        *("references", "ref", "referenceanswer", "expected", "expectedanswer", "expectedoutput"),
        *("groundtruth", "goldanswer", "ideal", "target"),
    ),
    "group": ("groups", "groupid"),
    "slices": ("slice",),
    "label": ("labels", "humanlabel", "goldlabel", "preference", "humanpreference"),
    "checks": ("check",),
    "metadata": (),
}
_OPTIONAL = ("id", "reference", "group", "slices", "metadata")
# Lost to a slip of the finger, these would change the figures without a word.
_GUARDED = ("reference", "group", "slices", "label", "checks")
_CHECK_COLUMN = re.compile(r"checks?[.:_ ](.+)[.:_ ]([ab])", re.IGNORECASE)
_ONE_SIDED_CHECK_COLUMN = re.compile(r"checks?[.:] *(.+)", re.IGNORECASE)
_NOT_A_LETTER = re.compile(r"[\W_]+")


def squeezed(column: str) -> str:
    return _NOT_A_LETTER.sub("", column).casefold()


def check_width(columns: Sequence[str], *, place: str) -> None:
    if len(columns) > MAX_COLUMNS:
        raise Invalid(f"{place}: it is past the limit of {MAX_COLUMNS:,} columns or keys.")


@dataclass(frozen=True)
class Shape:
    """The fields of one kind of record."""

    required: tuple[str, ...]
    optional: tuple[str, ...]

    @property
    def fields(self) -> tuple[str, ...]:
        return self.required + self.optional


CASE = Shape(("task", "a", "b"), (*_OPTIONAL, "label", "checks"))
RANKING_CASE = Shape(("task", "answers"), _OPTIONAL)
RESULT = Shape(("task", "answer"), (*_OPTIONAL, "checks"))


@dataclass
class Layout:
    fields: dict[str, str] = field(default_factory=dict)
    """Each field's column."""
    checks: dict[str, tuple[str, str | None]] = field(default_factory=dict)
    """The check that a column holds, and the side, which a result file does not name."""
    systems: dict[str, str] = field(default_factory=dict)
    """The system whose answers a column holds."""
    metadata: dict[str, str] = field(default_factory=dict)
    """The key under which each other column is kept."""
    holds_conversations: bool = False
    """`a` and `b` are whole conversations, which begin with the task."""


class Columns:
    """Reads column names for one kind of record, after the user's `--map`."""

    def __init__(self, shape: Shape, mapping: Mapping[str, str] | None) -> None:
        self.shape = shape
        self._found: set[str] = set()
        self._mapping = {name.strip().lower(): column for name, column in (mapping or {}).items()}
        for name in self._mapping:
            if name not in shape.fields:
                raise Invalid(
                    f"--map: {quoted(name)} is not a field. Write FIELD=COLUMN, where the field "
                    f"is one of {listed(shape.fields)}."
                )
        self._field_of = {
            alias: name
            for name in shape.fields
            if name not in self._mapping
            for alias in (name, *_ALIASES[name])
        }
        self._mapped = {squeezed(column): name for name, column in self._mapping.items() if column}

    def known(self, row: Iterable[str]) -> int:
        """How many required fields a row names: a header names them all."""
        found = set()
        for cell in row:
            key = squeezed(cell[:200])
            found.add(self._mapped.get(key) or self._field_of.get(key))
            if key == "conversationa":
                found.add("task")
            elif SYSTEM_COLUMN.fullmatch(cell.strip()):
                found.add("answers")
        return len(found.intersection(self.shape.required))

    def lacks(self, name: str, columns: Iterable[str]) -> bool:
        """Whether neither a column nor the user's `--map` speaks of a field."""
        named = (self._field_of.get(squeezed(column)) for column in columns)
        return name not in self._mapping and name not in named

    def layout(self, columns: Sequence[str], *, place: str) -> Layout:
        check_width(columns, place=place)
        try:
            layout = self._layout(columns)
        except Invalid as error:
            raise Invalid(f"{place}: {error} Found: {listed(columns)}.") from None
        self._found.update(layout.fields)
        return layout

    def check_mapping_was_used(self, *, name: str) -> None:
        """Only once the file is read, since an optional key may be on few of its lines."""
        for wanted, column in self._mapping.items():
            if column and wanted not in self._found:
                raise Invalid(f"{name}: --map names {quoted(column)}, which the file lacks.")

    def _layout(self, columns: Sequence[str]) -> Layout:
        layout = Layout(self._mapped_columns(columns))
        candidates: dict[str, list[str]] = {}
        for column in columns:
            name = self._field_of.get(squeezed(column))
            if name and column not in layout.fields.values():
                candidates.setdefault(name, []).append(column)
        # Only "a" and "b" mark a file as written for us: in a data set, "answer" is the gold one.
        in_our_words = {*CASE.required} <= {*map(squeezed, columns), *layout.fields}
        for name, found in candidates.items():
            layout.fields[name] = self._one_of(name, found, in_our_words=in_our_words)
        if "task" not in layout.fields and squeezed(layout.fields.get("a", "")) == "conversationa":
            self._as_votes_on_conversations(layout, columns)
        others = [column for column in columns if column not in layout.fields.values()]
        if "answers" in self.shape.fields and "answers" not in layout.fields:
            layout.systems = system_columns(others)
        for column in others:
            if column not in layout.systems:
                self._place_other(column, layout)
        self._check_required(layout)
        return layout

    def _mapped_columns(self, columns: Sequence[str]) -> dict[str, str]:
        fields = {}
        for name, wanted in self._mapping.items():
            found = [column for column in columns if column == wanted] or [
                column for column in columns if squeezed(column) == squeezed(wanted)
            ]
            if wanted and found:
                fields[name] = self._one_of(name, found, in_our_words=False)
        return fields

    def _one_of(self, name: str, found: list[str], *, in_our_words: bool) -> str:
        # Beside "prompt" and "response_a", a column "task" may well be a kind of task.
        if len(found) > 1 and (in_our_words or name not in self.shape.required):
            found = [column for column in found if squeezed(column) == name] or found
        if len(found) > 1:
            raise Invalid(
                f'each of {listed(found)} could be "{name}". Choose with --map {name}=COLUMN.'
            )
        return found[0]

    def _as_votes_on_conversations(self, layout: Layout, columns: Sequence[str]) -> None:
        """As MT-Bench and Chatbot Arena publish them, with several votes on a question."""
        layout.holds_conversations = True
        if "id" not in self._mapping and squeezed(layout.fields.get("id", "")) == "questionid":
            layout.fields.setdefault("group", layout.fields.pop("id"))
        if "winner" in columns and "label" not in self._mapping:
            layout.fields.setdefault("label", "winner")

    def _place_other(self, column: str, layout: Layout) -> None:
        fields = self.shape.fields
        if "a" in fields and (check := _CHECK_COLUMN.fullmatch(column.strip())):
            layout.checks[column] = (check[1], check[2].lower())
            return
        if "checks" in fields and (check := _ONE_SIDED_CHECK_COLUMN.fullmatch(column.strip())):
            if "a" in fields:
                raise Invalid(f'{quoted(column)} names no side. End its name with ".a" or ".b".')
            layout.checks[column] = (check[1], None)
            return
        for name in _GUARDED:
            is_open = name in fields and name not in layout.fields and name not in self._mapping
            if is_open and any(_one_slip_apart(squeezed(column), name + s) for s in ("", "s")):
                raise Invalid(
                    f'{quoted(column)} looks like a misspelt "{name}". Rename it, or keep it as '
                    f"metadata with --map {name}= (and nothing after the sign)."
                )
        layout.metadata[column] = column.removeprefix("metadata.")

    def _check_required(self, layout: Layout) -> None:
        for name in self.shape.required:
            implied = layout.holds_conversations if name == "task" else layout.systems
            if name in layout.fields or implied:
                continue
            if self._mapping.get(name):
                raise Invalid(f"--map names {quoted(self._mapping[name])}, which is not there.")
            raise Invalid(
                f'"{name}" is missing. Add {_MEANINGS[name]}, or name its column with '
                f"--map {name}=COLUMN."
            )


_MEANINGS = {
    "task": "the question or conversation that was answered",
    "a": "the baseline's answer (empty for a failed generation)",
    "b": "the candidate's answer (empty for a failed generation)",
    "answer": "the system's answer (empty for a failed generation)",
    "answers": 'each system\'s answer (in a table, one column "answers.SYSTEM" for each)',
}


def _one_slip_apart(typed: str, word: str) -> bool:
    """Whether a letter was added, dropped or changed, or two were swapped."""
    at = next((i for i, (x, y) in enumerate(zip(typed, word, strict=False)) if x != y), None)
    if at is None:
        return abs(len(typed) - len(word)) <= 1
    typed, word = typed[at:], word[at:]
    swapped = typed[1::-1] + typed[2:]
    return word in (typed[1:], swapped) or word[1:] in (typed, typed[1:])
