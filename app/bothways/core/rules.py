"""The rules that a gate can declare."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from bothways.core.wording import listed
from bothways.errors import Invalid

Share = Annotated[float, Field(ge=0, le=1, strict=True, allow_inf_nan=False)]
Count = Annotated[int, Field(ge=0, le=2**31, strict=True)]

EVERY_SLICE = "*"


class Rules(BaseModel):
    """What must hold, overall or in one slice."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    min_win_rate: Share | None = None
    min_score: Share | None = None
    no_regression: Annotated[bool, Field(strict=True)] = False
    max_losses: Count | None = None
    max_check_regressions: Count | None = None
    max_flip_rate: Share | None = Field(None, description="0.4 unless declared.")
    max_unknown_rate: Share | None = Field(None, description="0.2 unless declared.")
    min_label_agreement: Share | None = None
    require_review: Annotated[bool, Field(strict=True)] = False


class Gate(Rules):
    """The rules for the whole experiment, and for slices by name or `*` for each."""

    slices: dict[str, Rules] = {}

    def require_slices(self, slice_names: Sequence[str]) -> None:
        """Refuse a rule for a slice that no case has: it would guard nothing."""
        known = {*slice_names, EVERY_SLICE} if slice_names else set()
        if missing := sorted(self.slices.keys() - known):
            raise Invalid(
                f'"gate.slices": no case is in {listed(missing)}. '
                f"The cases' slices are: {listed(sorted(slice_names), 20)}."
            )
