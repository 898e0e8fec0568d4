"""A team's saved judges."""

from bothways.api.routing import Cursor, IdempotencyKey, Limit, ReadsFigures, Submits, keyed_router
from bothways.schemas.common import Page
from bothways.schemas.judges import NewJudge, SavedJudge
from bothways.services import judges

router = keyed_router("judges")


@router.post("/judges", status_code=201)
def save_judge(call: Submits, new: NewJudge, idempotency_key: IdempotencyKey = None) -> SavedJudge:
    """Save a judge. A change under the same name is its next version; no version ever changes."""
    return judges.save_judge(
        backend=call.backend, team_id=call.team_id, new=new, idempotency_key=idempotency_key
    )


@router.get("/judges")
def list_judges(
    call: ReadsFigures, name: str | None = None, limit: Limit = 100, cursor: Cursor = None
) -> Page[SavedJudge]:
    """Every version, newest first."""
    return judges.list_judges(
        backend=call.backend, team_id=call.team_id, name=name, limit=limit, cursor=cursor
    )


@router.get("/judges/{name}")
def get_judge(call: ReadsFigures, name: str) -> SavedJudge:
    """The newest version, or with `name@3` the third."""
    return judges.get_judge(backend=call.backend, team_id=call.team_id, name=name)
