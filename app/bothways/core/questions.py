"""Which pairs of several experiments are about one question, for a ranking's intervals."""

from collections.abc import Iterable


class Questions:
    """Cases are one question if they have one id, or share a group in any experiment."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}
        self._merged_into: list[int] = []

    def add(self, cases: Iterable[tuple[str, int]]) -> list[int]:
        """Take one experiment's ids and units. Gives numbers for `resolved` to finish."""
        first_of_unit: dict[int, int] = {}
        numbers = []
        for case_id, unit in cases:
            number = self._numbers.setdefault(case_id, len(self._numbers))
            if number == len(self._merged_into):
                self._merged_into.append(number)
            if (first := first_of_unit.setdefault(unit, number)) != number:
                self._merged_into[self._root(number)] = self._root(first)
            numbers.append(number)
        return numbers

    def resolved(self, numbers: Iterable[int]) -> list[int]:
        return [self._root(number) for number in numbers]

    def _root(self, number: int) -> int:
        into = self._merged_into
        while into[number] != number:
            into[number] = into[into[number]]
            number = into[number]
        return number
