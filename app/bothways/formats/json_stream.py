"""JSON read a value at a time, so that memory holds one record however the file is laid out."""

import contextlib
import itertools
import json
import math
import re
from collections import Counter
from collections.abc import Container, Iterator
from typing import Any, BinaryIO, TextIO

from bothways.core.wording import quoted
from bothways.errors import Invalid
from bothways.formats.records import Placed
from bothways.formats.text import decoded, record_limit, record_too_large
from bothways.schemas.common import Limits

MAX_DEPTH = 100
_CHUNK = 2**18
_MOST_KEYS_TO_TELL = 1000
# A value that the buffer's end cuts short fails at most this far before that end.
_LONGEST_TOKEN = 16
# Joining files can leave a byte-order mark between two records.
_NOT_BLANK = re.compile(r"[^ \t\r\n\ufeff]")
_TOO_DEEP = f"it is nested more than {MAX_DEPTH} levels deep"


def object_without_repeats(members: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(members)
    if len(found) < len(members):
        [(key, _)] = Counter(key for key, _ in members).most_common(1)
        raise ValueError(f"the key {quoted(key)} appears twice. Keep one")
    return found


# Python writes NaN where a data frame has no value.
DECODER = json.JSONDecoder(object_pairs_hook=object_without_repeats, parse_constant=lambda _: None)


def check_value(value: object, depth: int = 0) -> None:
    """Raise ValueError for what Python can hold but a JSON document of ours cannot."""
    if isinstance(value, str):
        try:
            value.encode()
        except UnicodeEncodeError as error:
            raise ValueError(
                f"a text holds \\u{ord(value[error.start]):04x}, half of a surrogate pair. It was "
                "probably cut in the middle of an emoji; remove that half"
            ) from None
    elif isinstance(value, dict | list):
        if depth >= MAX_DEPTH:
            raise ValueError(_TOO_DEEP)
        for item in (*value, *value.values()) if isinstance(value, dict) else value:
            if not (type(item) is str and item.isascii()):
                check_value(item, depth + 1)
    elif isinstance(value, float) and not math.isfinite(value):
        raise ValueError("a number is not finite, or too large to keep")


class Scanner:
    """A cursor in JSON text. Who walks `items` or `members` reads or skips each value."""

    def __init__(self, text: TextIO, *, name: str, limits: Limits) -> None:
        self._text = text
        self._name = name
        self._limits = limits
        self._buffer = ""
        self._at = 0
        self._line = 1
        self._ended = False

    @property
    def place(self) -> str:
        """Of the next value."""
        self.peek()
        return f"{self._name}, line {self._line}"

    def peek(self) -> str:
        """The next character that is not blank, or "" at the end."""
        while not (found := _NOT_BLANK.search(self._buffer, self._at)):
            self._advance(len(self._buffer))
            if not self._read_more():
                return ""
        if found.start() > self._at:
            self._advance(found.start())
        return found[0]

    def value(self) -> Any:
        self.peek()
        try:
            value, end = self._decode()
            check_value(value)
        except json.JSONDecodeError as error:
            raise self._malformed(error.msg, error.pos) from None
        except RecursionError:
            raise Invalid(f"{self.place}: {_TOO_DEEP}.") from None
        except UnicodeDecodeError:
            raise  # `decoded` finds its line.
        except ValueError as error:
            raise Invalid(f"{self.place}: {str(error).partition('; use sys.')[0]}.") from None
        self._advance(end)
        return value

    def skip(self, depth: int = 0) -> None:
        """Pass over a value, piece by piece where it is larger than the buffer."""
        opening = self.peek()
        if opening not in ("[", "{"):
            self.value()
            return
        if depth >= MAX_DEPTH:
            raise Invalid(f"{self.place}: {_TOO_DEEP}.")
        with contextlib.suppress(ValueError, RecursionError):
            self._advance(DECODER.raw_decode(self._buffer, self._at)[1])
            return
        for _ in self.items() if opening == "[" else self.members():
            self.skip(depth + 1)

    def items(self) -> Iterator[int]:
        self._take("[")
        if self.peek() == "]":
            self._take("]")
            return
        index = 0
        yield index
        while self._take(",]") == ",":
            index += 1
            yield index

    def members(self) -> Iterator[str]:
        self._take("{")
        if self.peek() == "}":
            self._take("}")
            return
        while True:
            if self.peek() != '"':
                raise self._malformed("Expecting a key in double quotes", self._at)
            key = self.value()
            self._take(":")
            yield key
            if self._take(",}") == "}":
                return

    def path(self, wanted: str) -> Iterator[None]:
        """Walk the object that starts here, and stop at the value of one key."""
        for key in self.members():
            if key == wanted:
                yield
            else:
                self.skip()

    def records(self) -> Iterator[Placed[Any]]:
        """The items of the list that starts here."""
        for index in self.items():
            yield Placed(f"{self.place}, record {index + 1}", self.value())

    def finish(self) -> None:
        if self.peek():
            raise self._malformed("More text follows the end of the document", self._at)

    def _decode(self) -> tuple[Any, int]:
        while True:
            near_end = len(self._buffer) - _LONGEST_TOKEN
            try:
                value, end = DECODER.raw_decode(self._buffer, self._at)
            except json.JSONDecodeError as error:
                if self._ended or not (error.pos > near_end or "Unterminated" in error.msg):
                    raise
            else:
                if self._ended or end <= near_end:
                    return value, end
            self._read_more()

    def _read_more(self) -> bool:
        rest = self._buffer[self._at :]
        room = record_limit(self._limits) + _LONGEST_TOKEN - len(rest)
        if room <= 0:
            raise record_too_large(self.place, self._limits)
        more = self._text.read(min(room, max(_CHUNK, 3 * len(rest))))
        self._buffer, self._at, self._ended = rest + more, 0, not more
        return bool(more)

    def _advance(self, to: int) -> None:
        if self._buffer.find("\n", self._at, to) >= 0:
            self._line += self._buffer.count("\n", self._at, to)
        self._at = to

    def _take(self, expected: str) -> str:
        found = self.peek()
        if not found or found not in expected:
            raise self._malformed(f"Expecting {' or '.join(map(repr, expected))}", self._at)
        self._at += 1
        return found

    def _malformed(self, cause: str, at: int) -> Invalid:
        rest = self._buffer[at : at + 30]
        line = self._line + self._buffer.count("\n", self._at, at)
        if "Unterminated" in cause or not rest.strip():
            cause = "the file ends in the middle of a record. Was it cut short?"
        elif "control character" in cause:
            cause = "a text breaks off, or holds a line break or tab that is not written \\n or \\t"
        else:
            near = quoted(rest.splitlines()[0])
            cause = f"{cause} at {near}" + (f" in line {line}" if line != self._line else "")
        end = "" if cause.endswith("?") else "."
        return Invalid(f"{self._name}, line {self._line}: it is not valid JSON: {cause}{end}")


@contextlib.contextmanager
def scanning(stream: BinaryIO, *, name: str, limits: Limits) -> Iterator[Scanner]:
    with decoded(stream, name=name) as text:
        yield Scanner(text, name=name, limits=limits)


def json_records(
    stream: BinaryIO, *, name: str, limits: Limits
) -> Iterator[Placed[dict[str, Any]]]:
    """The objects of JSON Lines or of an array, however they are indented."""
    with scanning(stream, name=name, limits=limits) as scanner:
        while opening := scanner.peek():
            if opening == "[":
                yield from map(as_object, scanner.records())
            else:
                yield as_object(Placed(scanner.place, scanner.value()))


def as_object(record: Placed[Any]) -> Placed[dict[str, Any]]:
    if not isinstance(record.value, dict):
        raise Invalid(f"{record.place}: it is {quoted(record.value)}, and should be an object.")
    return record


def first_object_keys(
    stream: BinaryIO, *, name: str, limits: Limits, until: Container[str] = ()
) -> set[str]:
    """These tell one kind of document from another. A key of `until` ends the search."""
    keys = set()
    with scanning(stream, name=name, limits=limits) as scanner:
        if scanner.peek() == "{":
            for key in itertools.islice(scanner.members(), _MOST_KEYS_TO_TELL):
                keys.add(key)
                if key in until:
                    break
                scanner.skip()
    return keys
