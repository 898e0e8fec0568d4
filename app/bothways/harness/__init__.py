"""From two functions to an audit."""

from bothways.harness.evaluation import evaluate
from bothways.harness.generation import generate_cases

__all__ = ["evaluate", "generate_cases"]
