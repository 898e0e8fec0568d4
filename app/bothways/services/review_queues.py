"""The blind queues: what each reviewer is shown next."""

import time
from collections.abc import Sequence
from typing import get_args

from pydantic_core import from_json
from sqlalchemy import Connection

from bothways.core import texts
from bothways.core.criteria import PRESETS
from bothways.core.lanes import lane_positions, side_shown_first
from bothways.core.queues import Desk, Hold, Standing
from bothways.core.vocabulary import Lane
from bothways.errors import Erased
from bothways.ids import new_id
from bothways.schemas.common import Page
from bothways.schemas.experiments import Plan
from bothways.schemas.judges import Criterion
from bothways.schemas.reviews import Reviewable, ReviewItem, ReviewQueue
from bothways.services.backend import Backend
from bothways.services.blind_names import blind_name, names_in_ranking
from bothways.services.callers import Caller
from bothways.services.experiments import find
from bothways.services.figures import setting_of
from bothways.services.imports import UNSTATED_CRITERION
from bothways.services.pair_cache import pairs_of
from bothways.services.plans import stored_plan
from bothways.services.results import PAGE_BYTES
from bothways.store import browsing, cases, experiments, reviews, summaries
from bothways.store.scope import AnyRow

HOLD_SECONDS = 15 * 60
ITEMS_AT_ONCE = 20
_GENERAL_QUESTION = Criterion(name="helpfulness", description=PRESETS["helpfulness"])
"""For reviewers of an import that does not say what its judge was asked."""


def list_reviewable(
    *, backend: Backend, team_id: str, limit: int, cursor: str | None
) -> Page[Reviewable]:
    with backend.db.read() as connection:
        rows, next_cursor = browsing.reviewable(connection, team_id, limit=limit, cursor=cursor)
        return Page(data=_reviewables(connection, team_id, rows), next_cursor=next_cursor)


def reviewable(*, backend: Backend, experiment: AnyRow) -> Reviewable:
    with backend.db.read() as connection:
        return _reviewables(connection, experiment.team_id, [experiment])[0]


def why_unreviewable(*, backend: Backend, experiment: AnyRow) -> str | None:
    with backend.db.read() as connection:
        return None if browsing.has_texts(connection, experiment) else _no_texts(experiment)


def _no_texts(experiment: AnyRow) -> str:
    why = "were erased" if experiment.texts_erased else "were not imported"
    return f"There is nothing to review: the texts of {experiment.id} {why}."


def _reviewables(connection: Connection, team_id: str, rows: Sequence[AnyRow]) -> list[Reviewable]:
    rankings = browsing.rankings(connection, team_id, {row.parent for row in rows if row.parent})
    names = {ranking.id: names_in_ranking(ranking) for ranking in rankings}
    return [
        Reviewable(
            id=row.id,
            name=names.get(row.parent, {}).get(row.id) or blind_name(row),
            status=row.status,
            criterion=stored_plan(row.plan).judge.criterion.name,
            cases=row.cases,
            created_at=row.created_at,
        )
        for row in rows
    ]


def standings(*, backend: Backend, caller: Caller, experiment: AnyRow) -> dict[Lane, Standing]:
    """Where this key stands in each lane. It holds no case."""
    pairs, setting = pairs_of(backend=backend, experiment=experiment), setting_of(experiment)
    with backend.db.read() as connection:
        desk = _desk(connection, experiment.number, setting.seed, caller)
    return {
        lane: desk.standing(lane, lane_positions(pairs, setting, lane)) for lane in get_args(Lane)
    }


def next_items(
    *, backend: Backend, caller: Caller, experiment_id: str, lane: Lane, limit: int
) -> ReviewQueue:
    """Hold the next cases for this key. Until it answers them, it is given the same ones."""
    experiment = find(backend=backend, team_id=caller.team_id, experiment_id=experiment_id)
    setting = setting_of(experiment)
    queue = lane_positions(pairs_of(backend=backend, experiment=experiment), setting, lane)
    with backend.db.write(caller.team_id) as connection:
        number = experiments.require_head(connection, caller.team_id, experiment_id).number
        desk = _desk(connection, number, setting.seed, caller)
        chosen = desk.next_positions(lane, queue, limit)
        offers = _offer(
            connection, number, chosen, seed=desk.seed, reviewer=desk.reviewer, lane=lane
        )
    items = _items(backend, experiment, offers)
    return ReviewQueue(data=items, lane=lane, **desk.standing(lane, queue)._asdict())


def _desk(connection: Connection, number: int, seed: int, caller: Caller) -> Desk:
    offers = reviews.live_offers(connection, number)
    holds = [Hold(offer.position, offer.reviewer, offer.lane) for offer in offers]
    return Desk(caller.key_id, seed, summaries.review_rows(connection, number), holds)


def _offer(
    connection: Connection,
    number: int,
    positions: Sequence[int],
    *,
    seed: int,
    reviewer: str,
    lane: Lane,
) -> list[AnyRow]:
    until = time.time() + HOLD_SECONDS
    known = reviews.offers_at(connection, number, positions, reviewer=reviewer, lane=lane)
    reviews.hold(connection, [offer.id for offer in known.values()], until=until)
    shared = {"experiment": number, "reviewer": reviewer, "lane": lane, "held_until": until}
    new = [
        {"id": new_id("itm"), "position": at, "first": side_shown_first(seed, at, reviewer)}
        | shared
        for at in positions
        if at not in known
    ]
    reviews.add_offers(connection, new)
    known = reviews.offers_at(connection, number, positions, reviewer=reviewer, lane=lane)
    return [known[at] for at in positions]


def _items(backend: Backend, experiment: AnyRow, offers: Sequence[AnyRow]) -> list[ReviewItem]:
    """A page of very long texts ends early."""
    plan, size = stored_plan(experiment.plan), 0
    items: list[ReviewItem] = []
    for start in range(0, len(offers), ITEMS_AT_ONCE):
        offered = {offer.position: offer for offer in offers[start : start + ITEMS_AT_ONCE]}
        with backend.db.read() as connection:
            rows = cases.at_positions(connection, experiment.number, list(offered))
        if not all(row.content for row in rows):
            raise Erased(_no_texts(experiment))
        items += [_item(plan, offered[row.position], row.content) for row in rows]
        if (size := size + sum(len(row.content) for row in rows)) > PAGE_BYTES:
            break
    return items


def _item(plan: Plan, offer: AnyRow, content: bytes) -> ReviewItem:
    """As text, since a message's further keys could name the model that wrote it."""
    case = from_json(content)
    first, second = ("a", "b") if offer.first == "A" else ("b", "a")
    judge_saw_reference = plan.api == "imported" or "{reference}" in plan.judge.template
    criterion = plan.judge.criterion
    return ReviewItem(
        id=offer.id,
        criterion=_GENERAL_QUESTION if criterion == UNSTATED_CRITERION else criterion,
        task=texts.task_text(case["task"]),
        reference=case.get("reference") if judge_saw_reference else None,
        first=texts.answer_text(case[first]),
        second=texts.answer_text(case[second]),
    )
