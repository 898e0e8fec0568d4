"""Generating the answers, having them judged, and giving the audit."""

import os
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import nullcontext, suppress
from functools import partial
from typing import Any, Unpack

from bothways.client import Audit, Client
from bothways.client.files import write_cases
from bothways.client.options import HarnessOptions
from bothways.connection import Connection, open_connection, provider_of
from bothways.errors import Invalid, Refusal
from bothways.harness.generation import Checks, Generate, Generation
from bothways.schemas.cases import Case
from bothways.schemas.common import LONGEST_NAME


def evaluate(
    inputs: Iterable[Any],
    *,
    baseline: Generate,
    candidate: Generate,
    checks: Checks = (),
    baseline_model: str | None = None,
    candidate_model: str | None = None,
    concurrency: int = 1,
    progress: bool = True,
    client: Client | None = None,
    data_dir: str | os.PathLike[str] | None = None,
    **options: Unpack[HarnessOptions],
) -> Audit:
    """Answer each input once with each function, run the checks, and judge the pairs both ways.

    An input is a task, or a case without its answers. A function that raises has a failed
    generation recorded. With no `client`, it finds a service as `connect` does.
    """
    generation = Generation(inputs, baseline=baseline, candidate=candidate, checks=checks)
    spec: dict[str, Any] = {
        "baseline": _system(baseline, baseline_model),
        "candidate": _system(candidate, candidate_model),
        **options,
    }
    with (
        nullcontext(Connection(client))
        if client
        else open_connection(data_dir, provider=provider_of(options.get("judge")))
    ) as connection:
        client = connection.client
        # Answers cost money, so a misspelt rule or a missing key must show before the first.
        if refusal := client.estimate(generation.placeholders, **spec).refusal:
            raise Invalid(refusal)
        try:
            cases = generation.run(concurrency=concurrency, progress=progress)
            experiment = client.submit(cases, **spec)
        except BaseException as error:
            _keep(generation.cases, error)
            raise
        connection.resume_own_work = partial(client.resume, experiment)
        try:
            return client.result(experiment, progress=progress)
        except KeyboardInterrupt as interrupt:
            with suppress(Refusal):
                client.pause(experiment)
                interrupt.add_note(f"It is paused. Go on with: bothways resume {experiment.id}")
            raise


def _system(function: Generate, model: str | None) -> Mapping[str, str | None]:
    name = getattr(function, "__name__", "")
    return {"name": name[:LONGEST_NAME] if name.isidentifier() else None, "model": model}


def _keep(cases: list[Case], error: BaseException) -> None:
    if cases:
        with suppress(OSError, Refusal):
            with tempfile.NamedTemporaryFile(
                prefix="cases-", suffix=".jsonl", delete=False
            ) as file:
                write_cases(cases, file, shape=Case)
            error.add_note(f"The answers so far are kept in {file.name}, for `bothways run`.")
