import numpy as np
import pytest
from flint import arb, arb_mat, fmpq

from headproof.checks.exact import linear_algebra, reals
from headproof.checks.exact.reals import Undecided

SIZE = 30


def with_spectrum(eigenvalues):
    """A reflection in a whole vector is orthogonal, and keeps every entry a fraction."""
    normal = np.array([fmpq(int(x)) for x in np.random.default_rng(0).integers(-9, 9, SIZE)])
    reflection = np.eye(SIZE, dtype=int) - np.outer(normal, normal) * 2 / (normal @ normal)
    return reflection @ np.diag(eigenvalues) @ reflection


def enclosures(eigenvalues):
    return [reals.enclosure(x) for x in linear_algebra._spectrum(with_spectrum(eigenvalues))]


@pytest.mark.parametrize(
    "eigenvalues",
    [
        [fmpq(k - 10, 7) for k in range(SIZE)],
        [fmpq(0)] * (SIZE - 2) + [fmpq(1, 3)] * 2,
        [fmpq(10) ** (k - 20) for k in range(SIZE)],
        [fmpq(10) ** 400 * k for k in range(SIZE)],
    ],
)
def test_a_large_spectrum_is_enclosed_narrowly(eigenvalues):
    for found, true in zip(enclosures(eigenvalues), eigenvalues, strict=True):
        assert found.contains(arb(true))
        assert found.rad() < arb(eigenvalues[-1]) * 1e-11


@pytest.mark.parametrize(("shift", "stretch"), [(0.01, 1), (0, 1.001), (0.0201, 1.01)])
def test_a_wrong_guess_only_widens_a_spectrum(shift, stretch, monkeypatch):
    """The last guess is consistent: only the length of its vectors gives it away."""
    eigh = np.linalg.eigh

    def wrong(matrix):
        values, vectors = eigh(matrix)
        return values * (1 + shift), vectors * stretch

    monkeypatch.setattr(np.linalg, "eigh", wrong)
    eigenvalues = [fmpq(k) for k in range(SIZE)]
    assert all(map(arb.contains, enclosures(eigenvalues), eigenvalues))


def test_a_useless_guess_decides_nothing(monkeypatch):
    monkeypatch.setattr(np.linalg, "eigh", lambda a: (np.zeros(SIZE), np.zeros((SIZE, SIZE))))
    with pytest.raises(Undecided):
        linear_algebra._enclosed_spectrum(arb_mat(np.eye(SIZE).tolist()))
