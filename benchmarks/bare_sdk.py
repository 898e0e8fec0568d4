"""The yardstick for judging: the Anthropic SDK on aiohttp, which checks and stores nothing."""

import asyncio
import time
from pathlib import Path

import anthropic
import orjson
import uvloop

CONNECTIONS = 64


def calls_a_second(cases: Path, provider_url: str) -> float:
    with cases.open("rb") as lines:
        prompts = [
            f"{case['task']}\n{case[first]}\n{case[second]}"
            for case in map(orjson.loads, lines)
            for first, second in ("ab", "ba")
        ]
    return len(prompts) / uvloop.run(_seconds_to_send(prompts, provider_url))


async def _seconds_to_send(prompts: list[str], provider_url: str) -> float:
    unsent = iter(prompts)

    async def send(sdk: anthropic.AsyncAnthropic) -> None:
        for prompt in unsent:
            await sdk.messages.create(
                model="claude-haiku-4-5",
                max_tokens=1024,
                messages=[{"role": "user", "content": prompt}],
            )

    async with anthropic.AsyncAnthropic(
        api_key="unused", base_url=provider_url, http_client=anthropic.DefaultAioHttpClient()
    ) as sdk:
        started = time.perf_counter()
        await asyncio.gather(*(send(sdk) for _ in range(CONNECTIONS)))
        return time.perf_counter() - started
