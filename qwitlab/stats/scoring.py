"""From raw counts to scored, independent observations."""

import numpy as np

from qwitlab.model.order import Array
from qwitlab.model.plan import Procedure
from qwitlab.model.scheme import Scheme
from qwitlab.model.shots import Counts, Rows, Scores, Tally


def undo_flips(rows: Rows, counts: Counts) -> Tally:
    """Return the outcomes as if every qubit had been read along its setting's direction."""
    return Tally(rows.setting[counts.row], counts.bits ^ rows.flips[counts.row], counts.count)


def merge(tally: Tally) -> Tally:
    """Add up equal outcomes of a setting, and sort by setting."""
    keys = np.column_stack(
        [tally.setting.astype(">u4")[:, None].view("u1"), np.packbits(tally.bits, 1)]
    )
    _, first, position = np.unique(keys.view(f"V{keys.shape[1]}").ravel(), True, True)
    count = np.bincount(position, tally.count).astype(np.int64)
    return Tally(tally.setting[first], tally.bits[first], count)


def score_outcomes(scheme: Scheme, tally: Tally) -> Array:
    """Return the score of each entry."""
    starts = np.cumsum([0, *(len(score.values) for score in scheme.scores)])
    index = starts[tally.setting]
    for kind, score in {type(score): score for score in scheme.scores}.items():
        chosen = np.array([type(other) is kind for other in scheme.scores])[tally.setting]
        index += chosen * score.index(tally.bits)
    return np.concatenate([score.values for score in scheme.scores])[index]


def score_counts(procedure: Procedure, rows: Rows, counts: Counts) -> Scores:
    """Score every shot of one trial, or every block of its shots."""
    tally = undo_flips(rows, counts)
    values = score_outcomes(procedure.scheme, tally)
    if not procedure.blocked:
        return Scores(tally.setting, values, tally.count)
    means = np.bincount(counts.row, values * counts.count) / rows.shots
    return Scores(rows.setting, means, np.ones(len(rows)))
