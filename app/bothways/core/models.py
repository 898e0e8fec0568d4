"""Whether two names mean one model, or models of one maker, however a provider spells them."""

import re
from typing import Literal

_RULE_PREFIX = "builtin/"
_BEDROCK_PREFIX = re.compile(
    r"^((us|eu|apac|au|jp|ca|global|us-gov)\.)?"
    r"(anthropic|meta|amazon|mistral|cohere|ai21|openai|google|qwen)\."
)
_PROVIDER_PREFIX = re.compile(r"^(openai|anthropic|azure|bedrock|vertex|google|ollama|groq):")
_BEDROCK_VERSION = re.compile(r"(-v\d+)?(:\d+)?(:\d+k)?$")
_RELEASE = re.compile(
    r"-(latest|preview|exp|instruct|chat|it|free|gguf|20\d{6}|20\d\d-\d\d-\d\d|\d\d-20\d\d"
    r"|(0[1-9]|1[0-2])-?[0-3]\d|2[3-9](0[1-9]|1[0-2])|00\d)$"
)
_FAMILIES = {
    "openai": r"gpt|chatgpt|o\d|codex|davinci",
    "anthropic": r"claude|haiku|sonnet|opus",
    "google": r"gemini|gemma|palm|bard",
    "meta": r"llama|codellama",
    "mistral": r"mistral|mixtral|ministral|codestral|magistral|devstral|pixtral",
    "alibaba": r"qwen|qwq",
    "deepseek": r"deepseek",
    "xai": r"grok",
    "cohere": r"command",
    "amazon": r"nova|titan",
    "microsoft": r"phi",
    "moonshot": r"kimi",
    "zhipu": r"glm",
}
_FAMILY = re.compile(
    "(?:^|-)(?:"
    + "|".join(f"(?P<{maker}>{names})" for maker, names in _FAMILIES.items())
    + ")(?![a-z])"
)


def is_rule(model: str | None) -> bool:
    return model is not None and model.startswith(_RULE_PREFIX)


def same_model(a: str | None, b: str | None) -> bool:
    """An alias and its dated releases are one model; gpt-4.1 and gpt-4.1-mini are two."""
    first, second = _bare(a), _bare(b)
    return bool(first and second) and _identity(first) == _identity(second)


def same_family(a: str | None, b: str | None) -> bool:
    first, second = _FAMILY.search(_bare(a)), _FAMILY.search(_bare(b))
    return same_model(a, b) or bool(first and second and first.lastgroup == second.lastgroup)


def self_judged_side(
    judge: str | None, baseline_model: str | None, candidate_model: str | None
) -> Literal["baseline", "candidate"] | None:
    """The side whose own model the judge is, if it is so for exactly one."""
    baseline, candidate = same_model(judge, baseline_model), same_model(judge, candidate_model)
    if baseline == candidate:
        return None
    return "baseline" if baseline else "candidate"


def _bare(model: str | None) -> str:
    """The name without its provider and release, in lower case with hyphens."""
    if model is None or is_rule(model):
        return ""
    name = _PROVIDER_PREFIX.sub("", model.strip().lower().rsplit("/", 1)[-1])
    if name.startswith("ft:"):
        name = name.split(":")[1]
    name = re.sub(r"(-v\d+)?@.*$", "", name)
    if _BEDROCK_PREFIX.match(name):
        name = _BEDROCK_VERSION.sub("", _BEDROCK_PREFIX.sub("", name))
    name = re.sub(r"[\s._:]+", "-", name).removeprefix("meta-")
    name = name.replace("gpt-35", "gpt-3-5").replace("chatgpt-", "gpt-")
    while (shorter := _RELEASE.sub("", name)) != name:
        name = shorter
    return name


def _identity(name: str) -> tuple[frozenset[str], list[str]]:
    """Words in any order, as in claude-3-5-haiku and claude-haiku-3.5, and numbers in theirs."""
    numbers = re.findall(r"\d+", name)
    # claude-sonnet-4-0 is an alias of claude-sonnet-4.
    while len(numbers) > 1 and numbers[-1] == "0":
        numbers.pop()
    words = set(re.findall(r"[^\W\d]+", name))
    if words & {"haiku", "sonnet", "opus"}:
        words.add("claude")
    return frozenset(words), numbers
