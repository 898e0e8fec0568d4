import pytest

from bothways.core.models import same_family, same_model, self_judged_side


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("openai/gpt-4.1", "GPT-4.1-2025-04-14"),
        ("openai:gpt-4o", "chatgpt-4o-latest"),
        ("gpt-4-0613", "azure/gpt-4"),
        ("gpt-35-turbo", "gpt-3.5-turbo-0125"),
        ("anthropic/claude-haiku-4-5", "claude-haiku-4-5-20251001"),
        ("claude-haiku-4-5", "us.anthropic.claude-haiku-4-5-20251001-v1:0"),
        ("claude-opus-4-6", "global.anthropic.claude-opus-4-6-v1"),
        ("claude-3-5-sonnet-latest", "claude-3-5-sonnet-v2@20241022"),
        ("claude-sonnet-4-0", "claude-sonnet-4-20250514"),
        ("openrouter/anthropic/claude-3.5-haiku", "Claude Haiku 3.5"),
        ("gemini-2.0-flash-001", "models/gemini-2.0-flash"),
        ("ollama/llama3.1:8b", "meta-llama/Meta-Llama-3.1-8B-Instruct"),
        ("local/my-model:latest", " My-Model "),
    ],
)
def test_spellings_of_one_model_are_the_same_model(a, b):
    assert same_model(a, b)
    assert same_family(a, b)


@pytest.mark.parametrize(
    ("a", "b", "kin"),
    [
        ("gpt-4.1", "gpt-4.1-mini", True),
        ("gpt-4", "gpt-4o", True),
        ("gpt-4", "gpt-4.1", True),
        ("o4", "gpt-4o", True),
        ("claude-sonnet-4", "claude-sonnet-4-5", True),
        ("claude-haiku-4-5", "claude-opus-4-5", True),
        ("llama3.1:8b", "llama3.1:70b", True),
        ("qwen3:4b", "qwen3:8b", True),
        ("openai/llama3", "openai/gpt-4o", False),
        ("dolphin-2", "phi-4", False),
        ("my-model-v1", "my-model-v2", False),
        ("模型甲", "模型乙", False),
        ("builtin/first", "first", False),
        (None, None, False),
    ],
)
def test_different_models_are_told_apart(a, b, kin):
    assert (same_model(a, b), same_family(a, b)) == (False, kin)


def test_a_judge_is_self_judging_only_as_the_model_of_exactly_one_side():
    assert self_judged_side("openai/o3", "o3-2025-04-16", "o3-mini") == "baseline"
    assert self_judged_side("openai/o3", None, "o3") == "candidate"
    assert self_judged_side("openai/o3", "o3", "o3") is None
