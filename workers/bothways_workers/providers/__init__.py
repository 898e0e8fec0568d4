"""The model providers. Each SDK takes a second or more to import, so only those in use are."""

import os
from dataclasses import dataclass, field
from importlib import import_module
from types import ModuleType

from bothways import tuning
from bothways.settings import ProviderConfig, Settings
from bothways_workers.providers.base import Endpoint, Provider


@dataclass(frozen=True)
class Configured:
    config: ProviderConfig
    endpoint: Endpoint = field(repr=False)


def take_providers(settings: Settings) -> dict[str, Configured]:
    """The providers whose key is set. Their variables then leave the environment.

    The SDKs read it too, and would send one provider's headers and account to every other.
    """
    usable = {
        name: Configured(
            config,
            Endpoint(str(config.base_url), config.api_key or "none", settings.call_timeout_seconds),
        )
        for name, config in settings.providers.items()
        if config.is_usable
    }
    for variable in [name for name in os.environ if name.startswith(("ANTHROPIC_", "OPENAI_"))]:
        del os.environ[variable]
    return usable


def load(configured: Configured) -> ModuleType:
    with tuning.loading():
        return import_module(f"{__name__}.{configured.config.api}_api")


def connect(configured: Configured) -> Provider:
    """Slow the first time for each SDK, so call it off the event loop."""
    provider: Provider = load(configured).Client(configured.endpoint)
    return provider
