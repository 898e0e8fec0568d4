"""What the operator sets: environment variables, and a config file for providers and prices."""

import os
import stat
import tomllib
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, IPvAnyNetwork, SecretStr, ValidationError
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from bothways.errors import Invalid
from bothways.schemas.common import Limits, Request, explain, validated

ENV_PREFIX = "BOTHWAYS_"


class ProviderConfig(Request):
    api: Literal["anthropic", "openai"] = Field("openai", description="The protocol it speaks.")
    base_url: str | None = Field(None, pattern="^https?://", description="Where it listens.")
    api_key_env: str | None = Field(None, description="The variable with its key, if it needs one.")
    concurrency: int | None = Field(None, ge=1, description="Replaces BOTHWAYS_CONCURRENCY.")
    requests_per_minute: int | None = Field(None, ge=1, description="Over all workers.")
    tokens_per_minute: int | None = Field(None, ge=1, description="In and out, over all workers.")

    @property
    def api_key(self) -> str | None:
        return os.environ.get(self.api_key_env or "", "").strip() or None

    @property
    def is_usable(self) -> bool:
        return self.api_key_env is None or self.api_key is not None


class Price(Request):
    """US dollars for a million tokens."""

    input: float = Field(ge=0, description="Input tokens.")
    output: float = Field(ge=0, description="Output tokens.")
    cache_read: float | None = Field(None, ge=0, description="Cached input; as `input` if unset.")
    cache_write: float | None = Field(None, ge=0, description="Cache writes; as `input` if unset.")


class ConfigFile(Request):
    providers: dict[Annotated[str, Field(pattern=r"^[\w.-]+$")], ProviderConfig] = Field({})
    prices: dict[str, Price] = Field({})


_HOSTED = {"anthropic": "https://api.anthropic.com", "openai": "https://api.openai.com/v1"}

LogLevel = Annotated[Literal["debug", "info", "warning", "error"], BeforeValidator(str.lower)]
Networks = Annotated[
    list[IPvAnyNetwork],
    NoDecode,
    BeforeValidator(lambda v: v.replace(",", " ").split() if isinstance(v, str) else v),
]


class Settings(BaseSettings, Limits):
    model_config = SettingsConfigDict(env_prefix=ENV_PREFIX, env_ignore_empty=True)

    data_dir: Path = Field(
        Path("~/.bothways"), description="Holds the SQLite database and the operator's key."
    )
    database_url: SecretStr | None = Field(None, description="PostgreSQL, in place of SQLite.")
    redis_url: SecretStr | None = Field(None, description="Redis, in place of the embedded one.")
    admin_key: SecretStr | None = Field(
        None, description="The operator's key. Unset: made once and kept in the data directory."
    )
    config: Path | None = Field(
        None, description="Providers and prices (TOML). Default: config.toml in the data directory."
    )
    concurrency: int = Field(
        64, ge=1, description="Most calls in flight to one provider, over all workers."
    )
    call_timeout_seconds: float = Field(300, gt=0, description="The longest that one attempt runs.")
    retry_seconds: float = Field(
        10, ge=0, description="About the total wait between a failing call's four attempts."
    )
    batch_poll_seconds: float = Field(
        30, gt=0, description="The longest pause between looks at an open Message Batch."
    )
    metrics_key: SecretStr | None = Field(
        None, description="A key that reads all of /metrics, and nothing else."
    )
    webhook_networks: Networks = Field(
        [], description="Private networks that webhooks may reach, as `10.2.0.0/16,127.0.0.1`."
    )
    log_level: LogLevel | None = Field(
        None, description="Default: info, or on a terminal warning. Debug adds successful GETs."
    )

    @property
    def folder(self) -> Path:
        return self.data_dir.expanduser().absolute()

    def private_folder(self) -> Path:
        """The data directory, made if need be, and closed to all but its owner."""
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            facts = self.folder.stat()
            is_ours = facts.st_uid == os.getuid()
            if is_ours and facts.st_mode & stat.S_ISVTX:
                raise Invalid(
                    f"The data directory {self.folder} is shared by all users, and would have to "
                    f"be closed to them. Name a folder of its own, such as {self.folder}/bothways."
                )
            if is_ours:
                self.folder.chmod(0o700)
        except OSError as error:
            raise Invalid(f"The data directory {self.folder}: {error.strerror}.") from None
        return self.folder

    @cached_property
    def config_file(self) -> ConfigFile:
        path = self.config or self.folder / "config.toml"
        if self.config is None and not path.exists():
            return ConfigFile()
        try:
            document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        except (OSError, ValueError) as error:
            raise Invalid(f"{path}: {error}") from None
        return validated(ConfigFile, document, place=str(path))

    @cached_property
    def providers(self) -> dict[str, ProviderConfig]:
        """Every provider that has a name, whether or not its key is set here."""
        providers = {name: _hosted(name, self.config_file) for name in _HOSTED}
        for name, provider in self.config_file.providers.items():
            if name in ("builtin", "imported"):
                raise Invalid(f'Config file: the provider name "{name}" is taken. Pick another.')
            if name not in _HOSTED and provider.base_url is None:
                raise Invalid(f'Config file: "providers.{name}.base_url" is missing.')
            providers.setdefault(name, provider)
        return providers


def _hosted(name: str, config: ConfigFile) -> ProviderConfig:
    declared = config.providers.get(name, ProviderConfig()).model_dump(exclude_unset=True)
    variable = f"{name.upper()}_API_KEY"
    base_url = os.environ.get(f"{name.upper()}_BASE_URL") or _HOSTED[name]
    fields = {"api": name, "base_url": base_url, "api_key_env": variable, **declared}
    # A local OpenAI-compatible server needs no key.
    is_local = name == "openai" and fields["base_url"].rstrip("/") != _HOSTED[name]
    if is_local and "api_key_env" not in declared and not os.environ.get(variable):
        fields["api_key_env"] = None
    return validated(ProviderConfig, fields, place=f"{name.upper()}_BASE_URL")


def load_settings(*, data_dir: Path | None = None) -> Settings:
    """Read the environment and the config file, or raise Invalid naming what is wrong."""
    try:
        settings = Settings(data_dir=data_dir) if data_dir else Settings()
    except ValidationError as error:
        named = [{**e, "loc": (f"{ENV_PREFIX}{e['loc'][0]}".upper(),)} for e in error.errors()]
        raise Invalid(explain(named)) from None
    _ = settings.providers
    return settings
