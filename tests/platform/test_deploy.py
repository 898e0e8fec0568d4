"""What can be checked of the deployment files with no container engine."""

import re
import tomllib
from pathlib import Path

import pytest
import yaml

from bothways.settings import ConfigFile, Settings

ROOT = Path(__file__).parents[2]
FILES = [ROOT / "Dockerfile", ROOT / "docker-compose.yml", *ROOT.glob("deploy/**/*.y*ml")]
SETTINGS = {f"BOTHWAYS_{name.upper()}" for name in Settings.model_fields}
READ_BY_COMPOSE = {"BOTHWAYS_PUBLISH"}


@pytest.fixture(scope="module")
def services():
    return yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]


def test_every_variable_in_the_files_is_a_setting():
    named = {name for path in FILES for name in re.findall(r"BOTHWAYS_\w+", path.read_text())}
    assert "BOTHWAYS_REDIS_URL" in named
    assert named - READ_BY_COMPOSE <= SETTINGS


def test_compose_publishes_only_the_api_and_has_no_default_secret(services):
    assert [name for name, service in services.items() if "ports" in service] == ["api"]
    secrets = re.findall(r"\$\{\w*(?:PASSWORD|ADMIN_KEY)(..)", yaml.safe_dump(services))
    assert set(secrets) == {":?"}
    assert not [name for name in services["api"]["environment"] if name.endswith("_API_KEY")]


def test_workers_are_given_longer_to_stop_than_a_call_may_take(services):
    pod = yaml.safe_load((ROOT / "deploy/kubernetes/worker.yaml").read_text())["spec"]["template"]
    longest_call = Settings.model_fields["call_timeout_seconds"].default
    assert pod["spec"]["terminationGracePeriodSeconds"] > longest_call
    assert int(services["worker"]["stop_grace_period"].removesuffix("s")) > longest_call


def test_example_config_files_are_valid():
    commented = (ROOT / "deploy/config.toml").read_text().partition("\n")[2]
    documented = re.findall(r"```toml\n(.*?)```", (ROOT / "docs/operating.md").read_text(), re.S)
    for text in (commented.replace("# ", ""), *documented):
        assert ConfigFile.model_validate(tomllib.loads(text)).providers
