"""Tasks and answers as plain text: what the judge is shown, and what the end user would read.

They come as JSON values: text, a list of chat messages, or an object with `text` or `messages`.
Stored requests are rebuilt through these functions, so their output is part of prompt format 1.
"""

import json
from typing import Any

_ASSISTANT_ROLES = {"assistant", "model", "ai"}
_OTHER_ROLES = {"user", "human", "system", "developer", "tool", "function"}


def task_text(task: Any) -> str:
    return task if isinstance(task, str) else _conversation(task)


def answer_text(answer: Any) -> str:
    """All of an answer: with its tool calls, and with what it retrieved."""
    if answer is None or isinstance(answer, str):
        return answer or ""
    messages = answer.get("messages")
    body = (answer.get("text") or "") if messages is None else _conversation(messages)
    if answer.get("context") in (None, "", []):
        return body
    return f"[retrieved context]\n{_plain(answer['context'])}\n\n[answer]\n{body}"


def visible_text(answer: Any) -> str:
    """The part of an answer that the end user would read."""
    if answer is None or isinstance(answer, str):
        return answer or ""
    return "".join(holder[key] for holder, key in _visible_places(answer))


def visible_length(answer: Any) -> int:
    """Zero for an answer that is blank."""
    text = visible_text(answer)
    return 0 if text.isspace() else len(text)


def is_failed(answer: Any) -> bool:
    """Whether the generation gave nothing. An agent that only called tools did answer."""
    if visible_length(answer):
        return False
    messages = (answer.get("messages") or []) if isinstance(answer, dict) else []
    return not any(_calls_tool(message) for message in messages)


def equalized(a: Any, b: Any) -> tuple[Any, Any]:
    """Both answers with the longer cut to the shorter's length, unless that one is blank."""
    length = min(visible_length(a), visible_length(b))
    return (_cut(a, length), _cut(b, length)) if length else (a, b)


def _cut(answer: Any, length: int) -> Any:
    if isinstance(answer, str):
        return answer[:length]
    copy = json.loads(json.dumps(answer))
    for holder, key in _visible_places(copy):
        holder[key] = holder[key][:length]
        length -= len(holder[key])
    return copy


def _visible_places(answer: dict[str, Any]) -> list[tuple[dict[str, Any], str]]:
    places = [(answer, "text")] if answer.get("text") else []
    messages = answer.get("messages") or []
    roles = {message["role"].lower() for message in messages}
    # Some frameworks call the assistant "agent" or "gpt", or by a name of its own.
    speakers = roles & _ASSISTANT_ROLES or roles - _OTHER_ROLES
    for message in messages:
        if message["role"].lower() not in speakers:
            continue
        content = message.get("content")
        if isinstance(content, str):
            places.append((message, "content"))
        elif content:
            places.extend((block, "text") for block in content if _is_text_block(block))
    return places


def _calls_tool(message: dict[str, Any]) -> bool:
    content = message.get("content")
    has_other_blocks = isinstance(content, list) and not all(map(_is_text_block, content))
    return bool(message.get("tool_calls") or message.get("function_call") or has_other_blocks)


def _is_text_block(block: Any) -> bool:
    return (
        isinstance(block, dict)
        and isinstance(block.get("text"), str)
        and block.get("type", "text") in ("text", "input_text", "output_text")
    )


# Keys beyond these, such as a message's model or id, could tell the judge whose answer it is.
_SHOWN_KEYS = ("tool_calls", "function_call", "tool_call_id", "refusal")


def _conversation(messages: list[dict[str, Any]]) -> str:
    turns = []
    for message in messages:
        lines = [f"[{message['role']}]"]
        if message.get("content"):
            lines.append(_plain(message["content"]))
        lines.extend(f"{key}: {_plain(message[key])}" for key in _SHOWN_KEYS if message.get(key))
        turns.append("\n".join(lines))
    return "\n\n".join(turns)


def _plain(value: Any) -> str:
    """A JSON value with its strings as they are, since JSON's escapes would change them."""
    if isinstance(value, str):
        return value
    if _is_text_block(value) and value.keys() <= {"type", "text"}:
        return str(value["text"])
    if isinstance(value, list):
        return "\n".join(map(_plain, value))
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_plain(item)}" for key, item in value.items()) + "}"
    return json.dumps(value)
