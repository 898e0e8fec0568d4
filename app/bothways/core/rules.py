"""The rules that a gate can declare."""

import unicodedata
from collections.abc import Sequence
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from bothways.core.wording import listed, quoted
from bothways.errors import Invalid

Share = Annotated[float, Field(ge=0, le=1, strict=True, allow_inf_nan=False)]
Count = Annotated[int, Field(ge=0, le=2**31, strict=True)]
Switch = Annotated[bool, Field(strict=True)]

EVERY_SLICE = "*"


class Rules(BaseModel):
    """What must hold, overall or in one slice."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    min_win_rate: Share | None = None
    min_score: Share | None = None
    no_regression: Switch | None = None
    max_losses: Count | None = None
    max_check_regressions: Count | None = None
    max_flip_rate: Share | None = Field(None, description="0.4 unless declared.")
    max_unknown_rate: Share | None = Field(None, description="0.2 unless declared.")
    min_label_agreement: Share | None = None
    require_review: Switch | None = None


class Gate(Rules):
    """The rules for the whole experiment, and for slices by name or `*` for each."""

    slices: dict[str, Rules] = {}

    def require_slices(self, slice_names: Sequence[str]) -> None:
        """Refuse a rule for a slice that no case has, or that some cases spell another way."""
        known = {*slice_names, EVERY_SLICE} if slice_names else set()
        if missing := sorted(self.slices.keys() - known):
            raise Invalid(
                f'"gate.slices": no case is in {listed(missing)}. '
                f"The cases' slices are: {listed(sorted(slice_names), 20)}."
            )
        gated = {_loosely(name): name for name in self.slices}
        for name in slice_names:
            if name not in self.slices and _loosely(name) in gated:
                raise Invalid(
                    f'"gate.slices": it guards {quoted(gated[_loosely(name)])}, and some cases are '
                    f"in {quoted(name)}, which would go unguarded. Spell the slice one way."
                )


def _loosely(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())
