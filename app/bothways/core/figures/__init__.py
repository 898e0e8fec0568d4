"""The results that the API serves as they are: plain frozen dataclasses, free of numpy."""

from bothways.core.figures.audit import (
    Audit,
    AuditWarning,
    CheckFigures,
    EarlyStop,
    Finding,
    JudgeFacts,
    LengthFigures,
    Reliability,
    Reviewed,
    SystemFacts,
    WarningCode,
)
from bothways.core.figures.checkup import Checkup, Probe, ProbeVerdict, Weakness
from bothways.core.figures.comparisons import (
    Agreement,
    Calibration,
    Difference,
    ReviewerAgreement,
    Versus,
    VersusSide,
)
from bothways.core.figures.flips import FlipRateReport, LengthGapBin, RunRates
from bothways.core.figures.gate import GateResult, GateRow, GateStatus, RuleName, RuleStatus
from bothways.core.figures.rates import Estimated, Rate, Tally
from bothways.core.figures.ratings import Cycle, HeadToHead, RatedSystem, Ratings

__all__ = [
    "Agreement",
    "Audit",
    "AuditWarning",
    "Calibration",
    "CheckFigures",
    "Checkup",
    "Cycle",
    "Difference",
    "EarlyStop",
    "Estimated",
    "Finding",
    "FlipRateReport",
    "GateResult",
    "GateRow",
    "GateStatus",
    "HeadToHead",
    "JudgeFacts",
    "LengthFigures",
    "LengthGapBin",
    "Probe",
    "ProbeVerdict",
    "Rate",
    "RatedSystem",
    "Ratings",
    "Reliability",
    "Reviewed",
    "ReviewerAgreement",
    "RuleName",
    "RuleStatus",
    "RunRates",
    "SystemFacts",
    "Tally",
    "Versus",
    "VersusSide",
    "WarningCode",
    "Weakness",
]
