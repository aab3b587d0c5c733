"""A rating fit's information matrix, and the parts of its inverse that intervals need.

A ladder's pairings mix so well that any factor of the matrix is dense. So it is only ever multiplied by.
Players are put in bands by strength: what moves whole bands together is solved exactly, and conjugate
gradients find the rest.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

Floats = NDArray[np.float64]
Indexes = NDArray[np.intp]

_BANDS = 64
_MOST_ITERATIONS = 500
_BAND_TOLERANCE, _PROBE_TOLERANCE = 1e-6, 1e-3


class Information:
    """`sparse`, plus the outer product of each column of `vectors` with itself, times its weight."""

    def __init__(self, sparse: csr_array, vectors: Floats, weights: Floats, strengths: Floats) -> None:
        self._sparse, self._vectors, self._weighted = sparse, vectors, vectors * weights
        self._diagonal = (sparse.diagonal() + (vectors * self._weighted).sum(axis=1))[:, None]
        size = len(strengths)
        self.places = np.argsort(np.argsort(strengths, kind="stable"))
        self._band = self.places * min(size, _BANDS) // size
        self._sum_bands = bands = csr_array((np.ones(size), (self._band, np.arange(size))))
        between = (bands @ sparse @ bands.T).toarray() + (bands @ self._weighted) @ (bands @ vectors).T
        self._band_inverse = np.linalg.inv(between)

    def solve(self, columns: Floats, tolerance: float = 1e-7) -> Floats:
        """The inverse times each column."""
        solution = self._by_bands(columns)
        residual = columns - self._times(solution)
        enough = tolerance**2 * _dots(columns, columns)
        direction, last = np.zeros_like(columns), np.ones(columns.shape[1])
        for _ in range(_MOST_ITERATIONS):
            unsolved = _dots(residual, residual) > enough
            if not unsolved.any():
                break
            guess = residual / self._diagonal + self._by_bands(residual)
            fit = _dots(residual, guess)
            direction = guess + direction * _ratio(fit, last, unsolved)
            image = self._times(direction)
            length = _ratio(fit, _dots(direction, image), unsolved)
            solution += direction * length
            residual -= image * length
            last = fit
        return solution

    def keep_apart(self, groups: int) -> Indexes:
        """A group for each player, in which they have the fewest opponents and opponents' opponents."""
        starts, others = self._sparse.indptr, self._sparse.indices
        ties = np.abs(self._sparse.data) / self._diagonal[others, 0]
        nearness = np.zeros((len(self.places), groups))
        chosen = self.places % groups
        for player, usual in enumerate(chosen.tolist()):
            row = slice(starts[player], starts[player + 1])
            crowding = ties[row] @ nearness[others[row]]
            if crowding[usual] > 0:
                chosen[player] = crowding.argmin()
            nearness[others[row], chosen[player]] += np.abs(self._sparse.data[row])
        return chosen

    def _by_bands(self, columns: Floats) -> Floats:
        """The solution if each band had to move as one."""
        return np.asarray(self._band_inverse @ (self._sum_bands @ columns))[self._band]

    def _times(self, columns: Floats) -> Floats:
        return np.asarray(self._sparse @ columns + self._weighted @ (self._vectors.T @ columns))


class Covariance:
    """Entries of the inverse, exact when there is a probe for each player.

    Otherwise players share probes, with random signs. What follows from the sums of bands is worked out
    exactly, and in the rest those who share a probe barely disturb each other. In a sum over many players,
    even that cancels out. For one player's entry to be right, choose `apart`.
    """

    def __init__(self, information: Information, probes: int, *, apart: bool = False) -> None:
        places = information.places
        size = len(places)
        self._probe = information.keep_apart(probes) if apart and size > probes else places % probes
        self._sign = np.random.default_rng(0).choice((-1.0, 1.0), size)
        probing = np.eye(min(size, probes))[self._probe] * self._sign[:, None]
        count = min(size, probes // 4, _BANDS)
        bands = np.eye(count)[places * count // size]
        self._with_bands = information.solve(bands, _BAND_TOLERANCE)
        self._from_bands: Floats = np.asarray(
            np.linalg.solve(bands.T @ self._with_bands, self._with_bands.T)
        ).T
        self._rest = information.solve(probing - bands @ (self._from_bands.T @ probing), _PROBE_TOLERANCE)

    def at(self, rows: Indexes, columns: Indexes) -> Floats:
        rest = self._rest[rows, self._probe[columns]] * self._sign[columns]
        return np.asarray(_dots(self._from_bands[rows].T, self._with_bands[columns].T) + rest)


def _dots(one: Floats, other: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->j", one, other))


def _ratio(top: Floats, bottom: Floats, where: NDArray[np.bool_]) -> Floats:
    return np.asarray(np.divide(top, bottom, out=np.zeros_like(top), where=where))
