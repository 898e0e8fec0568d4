"""The logs of other pairwise judges: FastChat's, Arena-Hard's, and one call on each line."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from bothways.core import marks
from bothways.core.vocabulary import Winner
from bothways.core.wording import listed, quoted
from bothways.errors import Invalid
from bothways.formats.records import Placed, RecordedCall, RecordedRun
from bothways.formats.text import too_many_cases
from bothways.formats.verdicts import Verdicts, case_id_of, recorded_mark
from bothways.schemas.common import LONGEST_NAME, Limits

_ARENA_SCORES: dict[str, Winner] = {
    **dict.fromkeys(("A>>B", "A>B", "B<<A", "B<A"), "first"),
    **dict.fromkeys(("B>>A", "B>A", "A<<B", "A<B"), "second"),
    **dict.fromkeys(("A=B", "B=A"), "tie"),
}
# What both tools write in place of a reply when the call failed.
FAILED_CALL = "$ERROR$"


class Game(NamedTuple):
    mark: str
    call: RecordedCall | None


class Match(NamedTuple):
    """One line of a log. Its first game shows `one` first, and its second `other`."""

    question: object
    turn: int
    judge: str | None
    one: str | None
    other: str
    games: list[Game]


def turn_id(question: str, turn: int) -> str:
    return question if turn == 1 else f"{question}-turn{turn}"


@dataclass
class _Run:
    baseline: str | None
    candidate: str
    verdicts: Verdicts
    questions: dict[str, str] = field(default_factory=dict)
    seats: dict[str, bool] = field(default_factory=dict)
    """Whether the first line on each case had the systems the other way round."""


def read_log(
    records: Iterable[Placed[dict[str, Any]]], *, name: str, limits: Limits
) -> list[RecordedRun]:
    """One run for each judge and pair of systems, in the order in which they are met."""
    runs: dict[tuple[str | None, frozenset[str | None]], _Run] = {}
    cases = 0
    for place, record in records:
        try:
            match = _reader(record)(record)
        except Invalid as error:
            raise Invalid(f"{place}: {error}") from None
        key = (match.judge, frozenset((match.one, match.other)))
        if key not in runs:
            # A log of single calls has no seats, so the order of its lines must not decide.
            swap = len(match.games) == 1 and match.one and match.one > match.other
            seats = (match.other, match.one) if swap and match.one else (match.one, match.other)
            runs[key] = _Run(*seats, Verdicts(limits))
        cases += _add(runs[key], match, place)
        if cases > limits.max_cases:
            raise too_many_cases(place, limits)
    if not runs:
        raise Invalid(f"{name}: it holds no verdicts.")
    return [_finished(run, judge, name) for (judge, _), run in runs.items()]


def _add(run: _Run, match: Match, place: str) -> bool:
    """Whether the case is new."""
    question = case_id_of(match.question, place=place)
    case_id = case_id_of(turn_id(question, match.turn), place=place)
    is_new = case_id not in run.questions
    run.questions[case_id] = question
    swapped = match.one != run.baseline
    # Both games again with the seats swapped are the same two prompts: a second repeat.
    repeat = len(match.games) == 2 and run.seats.setdefault(case_id, swapped) != swapped
    for number, game in enumerate(match.games):
        slot = marks.slot_of("BA" if bool(number) != swapped else "AB", int(repeat))
        run.verdicts.add(case_id, slot, game.mark, game.call, place=place)
    return is_new


def _finished(run: _Run, judge: str | None, name: str) -> RecordedRun:
    systems = listed(system for system in (run.baseline, run.candidate) if system)
    pairs = [run.verdicts.pair(case_id, name=f"{name} ({systems})") for case_id in run.questions]
    if len(set(run.questions.values())) < len(pairs):
        for pair in pairs:
            pair.group = run.questions[pair.id]
    return RecordedRun(
        repeats=run.verdicts.repeats,
        pairs=pairs,
        baseline=run.baseline,
        candidate=run.candidate,
        judge_model=judge,
    )


def _reader(record: dict[str, Any]) -> Callable[[dict[str, Any]], Match]:
    if "g1_winner" in record or "g2_winner" in record:
        return _fastchat
    if "games" in record:
        return _arena_hard
    if {"first", "second"} <= record.keys():
        return _single_call
    raise Invalid(
        'this is no record of verdicts in both orders. A manifest has "cases" and "judgements", '
        'a FastChat log "g1_winner" and "g2_winner", an Arena-Hard log "games". '
        f"Found: {listed(record)}."
    )


def _fastchat(record: dict[str, Any]) -> Match:
    games = []
    for game, shown_first in (("g1", "model_1"), ("g2", "model_2")):
        winner = record.get(f"{game}_winner", "")
        call = _call(record.get(f"{game}_user_prompt"), record.get(f"{game}_judgment"))
        if winner in ("model_1", "model_2"):
            mark = marks.mark_of("first" if winner == shown_first else "second")
        elif winner in ("tie", "error", None):
            mark = marks.mark_of("tie") if winner == "tie" else _failed(call)
        else:
            raise Invalid(
                f'"{game}_winner" is {quoted(winner) if winner != "" else "missing"}, and should '
                'be "model_1", "model_2", "tie" or "error".'
            )
        games.append(Game(mark, call))
    turn = record.get("turn", 1)
    if type(turn) is not int or turn < 1:
        raise Invalid(f'"turn" is {quoted(turn)}, and should be a whole number from 1.')
    one, other = _name(record, "model_1"), _name(record, "model_2")
    return Match(record.get("question_id"), turn, _judge(record), one, other, games)


def _arena_hard(record: dict[str, Any]) -> Match:
    played = record["games"]
    if not isinstance(played, list) or len(played) != 2:
        raise Invalid('"games" should be a list of two games, one for each order.')
    games = []
    for game in played:
        game = {} if game is None else game
        if not isinstance(game, dict) or not isinstance(score := game.get("score"), str | None):
            raise Invalid('each game should be an object whose "score" is like "A>B", or null.')
        # The tool takes any run of these signs that the judge wrote for a score.
        if score and score.strip("AB<>="):
            raise Invalid(f'"score" is {quoted(score)}, and should be like "A>B", or null.')
        call = _call(game.get("user_prompt") or game.get("prompt"), game.get("judgment"))
        winner = _ARENA_SCORES.get(score or "")
        games.append(Game(marks.mark_of(winner) if winner else _failed(call), call))
    baseline = _name(record, "baseline") if record.get("baseline") else None
    question = record.get("question_id", record.get("uid"))
    return Match(question, 1, _judge(record), baseline, _name(record, "model"), games)


def _single_call(record: dict[str, Any]) -> Match:
    first, second = _name(record, "first"), _name(record, "second")
    game = Game(recorded_mark(record), _call(None, record.get("raw")))
    return Match(record.get("id"), 1, _judge(record), first, second, [game])


def _failed(call: RecordedCall | None) -> str:
    reply = (call.reply or "").strip() if call else ""
    if not reply:
        return marks.mark_of("unknown")
    return marks.REASON_MARKS["provider_error" if reply.endswith(FAILED_CALL) else "unparseable"]


def _call(prompt: Any, reply: Any) -> RecordedCall | None:
    # Arena-Hard 2 keeps the prompt as chat messages, and the reply under "answer".
    if isinstance(prompt, list):
        contents = (message.get("content") for message in prompt if isinstance(message, dict))
        prompt = "\n\n".join(content for content in contents if isinstance(content, str))
    if isinstance(reply, dict):
        reply = reply.get("answer")
    prompt, reply = (text if isinstance(text, str) else None for text in (prompt, reply))
    return None if prompt is None and reply is None else RecordedCall(prompt, reply)


def _judge(record: dict[str, Any]) -> str | None:
    judge = record.get("judge")
    # FastChat names the prompt too, which varies with the turn and the kind of question.
    if isinstance(judge, list) and judge:
        judge = judge[0]
    return None if judge is None else _name({"judge": judge}, "judge")


def _name(record: dict[str, Any], key: str) -> str:
    name = record.get(key)
    if not isinstance(name, str) or not 0 < len(name) <= LONGEST_NAME or not name.isprintable():
        raise Invalid(
            f'"{key}" is {quoted(name) if key in record else "missing"}, and should be a name of '
            f"up to {LONGEST_NAME} printable characters."
        )
    return name
