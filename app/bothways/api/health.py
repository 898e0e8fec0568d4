"""The open routes that a load balancer asks."""

from fastapi import APIRouter, Request, Response

from bothways.schemas.health import Readiness
from bothways.services import health

router = APIRouter(tags=["health"])


@router.get("/healthz")
async def alive() -> dict[str, str]:
    """The process answers."""
    return {"status": "alive"}


@router.get("/readyz", responses={503: {"model": Readiness, "description": "Not ready"}})
def ready(request: Request, response: Response) -> Readiness:
    """The database and Redis answer, and a worker is alive."""
    readiness = health.readiness(backend=request.app.state.backend)
    response.status_code = 200 if readiness.ready else 503
    return readiness
