"""How far an experiment's judge agrees with people."""

from functools import lru_cache

from bothways.core.calibration import calibrate
from bothways.core.figures import Calibration
from bothways.schemas.reviews import CalibrationReport
from bothways.services.backend import Backend
from bothways.services.experiments import find
from bothways.services.figures import setting_of
from bothways.services.pair_cache import EXPERIMENTS_KEPT, pairs_of
from bothways.store import reviews, summaries
from bothways.store.scope import AnyRow


def get_calibration(*, backend: Backend, team_id: str, experiment_id: str) -> CalibrationReport:
    experiment = find(backend=backend, team_id=team_id, experiment_id=experiment_id)
    fields = dict(vars(calibration_of(backend, experiment)))
    with backend.db.read() as connection:
        for name in ("judge_differs", "people_differ"):
            positions = fields.pop(f"{name}_positions")
            fields[name] = reviews.case_ids(connection, experiment.number, positions)
    return CalibrationReport(**fields)


@lru_cache(maxsize=EXPERIMENTS_KEPT)
def calibration_of(backend: Backend, experiment: AnyRow) -> Calibration:
    """Kept for as long as the row, which holds the revision, stays the same."""
    with backend.db.read() as connection:
        given = summaries.review_rows(connection, experiment.number)
    return calibrate(
        pairs_of(backend=backend, experiment=experiment), setting_of(experiment), given
    )
