"""Two whole conversations as one task and two answers."""

from typing import Any

from bothways.errors import Invalid


def split_conversations(fields: dict[str, Any]) -> None:
    """The task is what both begin with. A vote on turn 1 has not seen turn 2, so that is cut."""
    turn = str(fields.get("metadata", {}).get("turn", ""))
    last_turn = int(turn) if turn.isdecimal() and len(turn) < 6 else None
    a, b = (_up_to(last_turn, _messages(fields[side])) for side in "ab")
    shared = 0
    for position, (ours, theirs) in enumerate(zip(a, b, strict=False), 1):
        if ours != theirs:
            break
        if ours.get("role") != "assistant":
            shared = position
    if not shared:
        raise Invalid('the two conversations do not begin alike. Give the case a "task".')
    fields.update(task=a[:shared], a=_answer(a[shared:]), b=_answer(b[shared:]))


def _messages(answer: Any) -> list[dict[str, Any]]:
    messages = answer.get("messages") if isinstance(answer, dict) else None
    if not isinstance(messages, list) or not all(isinstance(item, dict) for item in messages):
        raise Invalid('each conversation should be a list of messages with "role" and "content".')
    return messages


def _up_to(last_turn: int | None, messages: list[dict[str, Any]]) -> list[dict[str, Any]]:
    starts = [index for index, message in enumerate(messages) if message.get("role") == "user"]
    return messages[: starts[last_turn]] if last_turn and last_turn < len(starts) else messages


def _answer(messages: list[dict[str, Any]]) -> Any:
    match messages:
        case []:
            return None
        case [{"role": "assistant", "content": str(text), **others}] if not others:
            return text
    return {"messages": messages}
