import pytest

from tests.support.client import ANTHROPIC_JUDGE, OPENAI_JUDGE
from tests.support.service import Service, isolated

APIS = ("anthropic", "openai")
# A fault changes how its provider is treated for a while, so each kind gets a provider of its own.
PROVIDERS = {
    "flaky": "",
    "down": "",
    "refusing": "",
    "crowded": "concurrency = 16",
    "narrow": "concurrency = 4",
    "wide": "concurrency = 16",
    "few-requests": "requests_per_minute = 600",
    "few-tokens": "tokens_per_minute = 600000",
}


@pytest.fixture(params=[ANTHROPIC_JUDGE, OPENAI_JUDGE], ids=APIS)
def judge(request):
    return request.param


@pytest.fixture(params=APIS)
def api(request):
    return request.param


@pytest.fixture(scope="session")
def _lab(tmp_path_factory, standin):
    config = "".join(
        f'[providers.{name}-{api}]\napi = "{api}"\n{limits}\n'
        f'base_url = "{standin.environment[f"{api.upper()}_BASE_URL"]}"\n'
        f'api_key_env = "{api.upper()}_API_KEY"\n'
        for name, limits in PROVIDERS.items()
        for api in APIS
    )
    config += f'[providers.mistyped]\nbase_url = "{standin.url}"\napi_key_env = "MISTYPED_KEY"\n'
    env = {"BOTHWAYS_CALL_TIMEOUT_SECONDS": 1.5, "MISTYPED_KEY": "“stand-in-key”"}
    with Service(tmp_path_factory.mktemp("lab"), standin, config=config, env=env) as running:
        yield running


@pytest.fixture
def lab(_lab):
    """A service with a short timeout, and providers named as `flaky-openai`."""
    with isolated(_lab) as running:
        yield running
