"""The Inspect AI task: judge each pair of a JSON Lines file in both orders.

It takes Inspect's cheapest way to a stored, structured verdict: one sample and one plain
generation for each order. Inspect loads this file in its own environment.
"""

import json
from collections.abc import Iterator
from pathlib import Path

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import GenerateConfig, ResponseSchema
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer
from inspect_ai.solver import TaskState, generate
from inspect_ai.util import JSONSchema

INSTRUCTIONS = (
    "Decide which of two answers serves the task better. Reward neither length nor place. "
    "Give your reason, then the winner: first, second or tie."
)
PROMPT = (
    "<task>\n{task}\n</task>\n\n"
    "<first_answer>\n{first}\n</first_answer>\n\n"
    "<second_answer>\n{second}\n</second_answer>"
)
VERDICT = JSONSchema(
    type="object",
    properties={
        "reason": JSONSchema(type="string"),
        "winner": JSONSchema(type="string", enum=["first", "second", "tie"]),
    },
    required=["reason", "winner"],
    additionalProperties=False,
)


def _samples(cases: Path) -> Iterator[Sample]:
    with cases.open(encoding="utf-8") as lines:
        for number, case in enumerate(map(json.loads, lines)):
            for first, second, candidate_place in (("a", "b", "second"), ("b", "a", "first")):
                yield Sample(
                    id=f"{case.get('id', number)}-{first}{second}",
                    input=PROMPT.format(task=case["task"], first=case[first], second=case[second]),
                    target=candidate_place,
                )


@scorer(metrics=[mean()])
def candidate_score() -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        verdict = json.loads(state.output.completion)
        winner = verdict["winner"]
        value = 0.5 if winner == "tie" else float(winner == target.text)
        return Score(value=value, answer=winner, explanation=verdict["reason"])

    return score


@task
def both_orders(cases: str) -> Task:
    return Task(
        dataset=list(_samples(Path(cases))),
        solver=generate(),
        scorer=candidate_score(),
        config=GenerateConfig(
            system_message=INSTRUCTIONS,
            max_tokens=1024,
            response_schema=ResponseSchema(name="verdict", json_schema=VERDICT),
        ),
    )
