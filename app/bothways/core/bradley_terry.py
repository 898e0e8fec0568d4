"""Bradley-Terry ratings with a bootstrap over questions. `wins[i, j]` is i's wins over j."""

from math import log, sqrt
from typing import NamedTuple

import numpy as np

from bothways.core.intervals import PLAIN
from bothways.core.pairs import Flags, Floats, Ints
from bothways.core.shuffle import draws
from bothways.core.sums import sums_by

MEAN_RATING = 1000
POINTS_PER_LOG = 400 / log(10)
RESAMPLES = 500
FEWEST_QUESTIONS = 10
_NUMBERS_AT_ONCE = 500_000


class Fit(NamedTuple):
    ratings: Floats
    low: Floats
    high: Floats
    prior_used: bool


def fit_ratings(a: Ints, b: Ints, points: Floats, question: Ints, systems: int, seed: int) -> Fit:
    """Each game gives `points` to the system b and the rest of 1 to a. All systems are linked."""
    # SciPy takes a quarter of a second to import, which only a ranking should pay.
    from scipy.sparse import csr_array

    cells = np.concatenate([b * systems + a, a * systems + b])
    earned = np.concatenate([points, 1 - points])
    question = _by_content(np.tile(question, 2), cells, earned)
    questions = int(question.max()) + 1
    by_question = csr_array((earned, (cells, question)), shape=(systems**2, questions))
    wins = sums_by(cells, earned, systems**2).reshape(1, systems, systems)
    prior = _weak_prior(wins[0] + wins[0].T > 0)
    prior_used = not _has_solution(wins)[0]
    wins += prior * prior_used
    strengths = _maximise(wins, np.zeros(systems))[0]

    random, resampled = np.random.default_rng(seed % 2**64), []
    at_once = max(1, _NUMBERS_AT_ONCE // max(systems**2, questions))
    for done in range(0, RESAMPLES, at_once):
        picks = random.integers(questions, size=(min(at_once, RESAMPLES - done), questions))
        times = np.array([np.bincount(picked, minlength=questions) for picked in picks], np.float64)
        tables = np.ascontiguousarray((by_question @ times.T).T).reshape(-1, systems, systems)
        tables[~_has_solution(tables)] += prior
        resampled.append(_maximise(tables, strengths))
    # Their spread is steadier than their outer percentiles, which a few resamples decide.
    error = np.concatenate(resampled).std(axis=0) * sqrt(questions / max(1, questions - 1))

    # Resampling can't show doubt that the sample never met, as in a clean sweep or one question.
    blind = (error < 1e-6) | (prior_used or questions < FEWEST_QUESTIONS)
    information = _information(wins + wins.mT, _chances(strengths[None]))[0]
    error = np.maximum(error, blind * np.sqrt(np.diag(np.linalg.inv(information)) - 1 / systems))
    low, high = strengths - PLAIN.width * error, strengths + PLAIN.width * error
    ratings, low, high = (MEAN_RATING + POINTS_PER_LOG * end for end in (strengths, low, high))
    return Fit(ratings, low, high, prior_used)


def _by_content(question: Ints, cells: Ints, earned: Floats) -> Ints:
    """Number the questions by their games, so that the resamples don't depend on their names."""
    distinct, question = np.unique(question, return_inverse=True)
    games = draws(0, "run", 3 * cells + (2 * earned).astype(np.int64))
    return np.argsort(np.argsort(sums_by(question, games, len(distinct))))[question]


def _weak_prior(met: Flags) -> Floats:
    """About one tie for each system, spread over its opponents."""
    shares = 1 / met.sum(axis=1)
    prior: Floats = met * (shares[:, None] + shares) / 4
    return prior


def _has_solution(tables: Floats) -> Flags:
    """The likelihood has a finite maximum where wins lead from every system to every other."""
    linked = np.ones(len(tables), bool)
    for edges in (tables, tables.mT):
        reached = np.zeros((len(tables), 1, tables.shape[1]), bool)
        reached[:, 0, 0] = True
        while ((further := reached | (reached @ edges > 0)) != reached).any():
            reached = further
        linked &= reached.all(axis=(1, 2))
    return linked


def _maximise(tables: Floats, start: Floats) -> Floats:
    """Newton's method on each table at once, for log strengths with mean 0."""
    games, won = tables + tables.mT, tables.sum(axis=2)
    strengths = np.tile(start, (len(tables), 1))
    for _ in range(200):
        chances = _chances(strengths)
        slope = won - (games * chances).sum(axis=2)
        step = np.linalg.solve(_information(games, chances), slope[..., None])[..., 0]
        size = np.abs(step).max(axis=1, keepdims=True)
        strengths += step / np.maximum(1, size)
        if size.max() < 1e-5:
            break
    return strengths


def _chances(strengths: Floats) -> Floats:
    strength = np.exp(strengths)
    chances: Floats = strength[:, :, None] / (strength[:, :, None] + strength[:, None, :])
    return chances


def _information(games: Floats, chances: Floats) -> Floats:
    """With a constant added, which pins the mean that the likelihood leaves free."""
    weights = games * chances * (1 - chances)
    systems = np.arange(weights.shape[1])
    information: Floats = 1 / len(systems) - weights
    information[:, systems, systems] += weights.sum(axis=2)
    return information
