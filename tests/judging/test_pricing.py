import pytest
from genai_prices import Usage, calc_price

from bothways.formats.model_replies import TokenCounts
from bothways.schemas.experiments import Plan
from bothways.schemas.judges import JudgeSpec
from bothways.services import judges, pricing
from bothways.settings import Settings


def plan_for(model, delivery="realtime"):
    return Plan.model_construct(judge=judges.freeze(JudgeSpec(model=model)), delivery=delivery)


@pytest.mark.parametrize("delivery", ["realtime", "batch"])
@pytest.mark.parametrize("model", ["claude-haiku-4-5", "claude-haiku-5-5", "claude-opus-5-6"])
@pytest.mark.parametrize("size", [777, 100_000, 100_001, 200_001, 350_000])
def test_cost_equals_the_price_lists_also_past_a_tier(tmp_path, model, size, delivery):
    tokens = TokenCounts(size, 123, 200, 300)
    listed = calc_price(
        Usage(input_tokens=size, output_tokens=123, cache_read_tokens=200, cache_write_tokens=300),
        model,
        provider_id="anthropic",
        price_context={"processing": "batch"} if delivery == "batch" else None,
    )
    plan = plan_for(f"anthropic/{model}", delivery)
    cost = pricing.cost_of(Settings(data_dir=tmp_path), plan, tokens)
    assert cost == pytest.approx(float(listed.total_price) * 1e9, abs=1)


def test_operators_price_is_used_and_an_unknown_model_has_none(tmp_path):
    (tmp_path / "config.toml").write_text('[prices."local/small"]\ninput = 2\noutput = 10')
    settings, tokens = Settings(data_dir=tmp_path), TokenCounts(1000, 100, 400, 0)
    assert pricing.dollars(pricing.cost_of(settings, plan_for("local/small"), tokens)) == 0.003
    assert pricing.cost_of(settings, plan_for("local/other"), tokens) is None
