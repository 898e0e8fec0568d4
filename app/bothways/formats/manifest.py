"""Reading manifests: the plain form that anyone can write, and what our own export adds."""

from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

from bothways.core.wording import quoted
from bothways.errors import Invalid
from bothways.formats.json_stream import as_object, check_value, scanning
from bothways.formats.manifest_export import EARLY_STOP_KEY, EXTRA_KEY, Extras, write_manifest
from bothways.formats.records import Placed, RecordedCall, RecordedPair, RecordedRun
from bothways.formats.text import too_many_cases
from bothways.formats.verdicts import Verdicts, case_id_of, recorded_mark, recorded_slot
from bothways.schemas.common import Limits

__all__ = ["KEYS", "manifest_run", "read_manifest", "write_manifest"]

KEYS = ("cases", "judgements", EXTRA_KEY, EARLY_STOP_KEY)
_SHAPE = 'A manifest is an object with the lists "cases" and "judgements".'

Lists = Iterable[tuple[str, Iterable[Placed[Any]]]]


def manifest_run(document: object, *, limits: Limits) -> RecordedRun:
    """Read a manifest that is already parsed."""
    if not isinstance(document, dict):
        raise Invalid(f"The manifest is {quoted(document)}. {_SHAPE}")

    def items(key: str) -> Iterator[Placed[Any]]:
        if key == EARLY_STOP_KEY:
            yield Placed(key, document[key])
            return
        if not isinstance(document[key], list):
            raise Invalid(f'"{key}" is {quoted(document[key])}. {_SHAPE}')
        for index, item in enumerate(document[key]):
            try:
                check_value(item)
            except ValueError as error:
                raise Invalid(f"{key}[{index}]: {error}.") from None
            yield Placed(f"{key}[{index}]", item)

    return _run(((key, items(key)) for key in KEYS if key in document), "manifest", limits)


def read_manifest(stream: BinaryIO, *, name: str, limits: Limits) -> RecordedRun:
    with scanning(stream, name=name, limits=limits) as scanner:

        def items(key: str) -> Iterator[Placed[Any]]:
            if key == EARLY_STOP_KEY:
                yield Placed(f"{scanner.place}, {key}", scanner.value())
                return
            if scanner.peek() != "[":
                raise Invalid(f'{scanner.place}: "{key}" is not a list. {_SHAPE}')
            for index in scanner.items():
                yield Placed(f"{scanner.place}, {key}[{index}]", scanner.value())

        def lists() -> Lists:
            for key in scanner.members():
                if key in KEYS:
                    yield key, items(key)
                else:
                    scanner.skip()
            scanner.finish()

        return _run(lists(), name, limits)


def _run(lists: Lists, name: str, limits: Limits) -> RecordedRun:
    declared: dict[str, None] = {}
    verdicts, extras = Verdicts(limits), Extras(limits)
    seen = set()
    for key, items in lists:
        if key in seen:
            raise Invalid(f'{name}: the key "{key}" appears twice. Keep one.')
        seen.add(key)
        for item in items:
            if key == "cases":
                _declare(item, declared, limits)
            elif key == "judgements":
                _judge(as_object(item), verdicts, limits)
            elif key == EXTRA_KEY:
                extras.add(item)
            else:
                extras.add_early_stop(item)
    for key in ("cases", "judgements"):
        if key not in seen:
            raise Invalid(f'{name}: "{key}" is missing. {_SHAPE}')
    for case_id, place in verdicts.places.items():
        if case_id not in declared:
            raise Invalid(f'{place}: case {quoted(case_id)} is not declared. Add it to "cases".')
    pairs: list[RecordedPair] = [verdicts.pair(case_id, name=name) for case_id in declared]
    run = RecordedRun(repeats=verdicts.repeats, pairs=pairs)
    extras.apply(run, name=name)
    if not run.pairs:
        raise Invalid(f'{name}: "cases" is empty. Declare at least one case.')
    return run


def _declare(item: Placed[Any], declared: dict[str, None], limits: Limits) -> None:
    case_id = case_id_of(item.value, place=item.place)
    if case_id in declared:
        raise Invalid(f"{item.place}: case {quoted(case_id)} is declared twice. Keep one.")
    if len(declared) >= limits.max_cases:
        raise too_many_cases(item.place, limits)
    declared[case_id] = None


def _judge(item: Placed[dict[str, Any]], verdicts: Verdicts, limits: Limits) -> None:
    place, record = item
    if "case" not in record:
        raise Invalid(f'{place}: "case" is missing. Give the id of the case that was judged.')
    case_id = case_id_of(record["case"], place=place)
    try:
        slot, mark = recorded_slot(record, limits), recorded_mark(record)
    except Invalid as error:
        raise Invalid(f"{place}: case {quoted(case_id)}: {error}") from None
    reply = record.get("raw")
    call = RecordedCall(None, reply) if isinstance(reply, str) else None
    verdicts.add(case_id, slot, mark, call, place=place)
