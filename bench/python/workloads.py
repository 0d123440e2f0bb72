"""Inputs and float64 or integer references. ../workloads.md is the specification."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse
import scipy.special
from scipy.linalg import blas

import common as c
from common import Array, Inputs

Rng = np.random.Generator


@dataclass(frozen=True)
class Problem:
    inputs: Inputs
    expected: Sequence[Any]
    tolerance: float
    count_mismatches: bool = False

    def error(self, outputs: Sequence[Array]) -> float:
        """The worst output's max-norm relative error, or its share of mismatches."""
        errors = []
        for got, want in zip(outputs, map(np.asarray, self.expected), strict=True):
            if got.shape != want.shape or not got.flags.c_contiguous:
                return np.inf
            if self.count_mismatches or self.tolerance == 0:
                errors.append(np.count_nonzero(got != want) / want.size)
            else:
                errors.append(np.abs(got - want).max() / np.abs(want).max())
        return float(np.max(errors))


@dataclass(frozen=True)
class Workload:
    name: str
    build: Callable[..., Problem]
    full: tuple[int, ...]
    small: tuple[int, ...]

    @property
    def kernel(self) -> str:
        return self.build.__name__

    @property
    def differentiated(self) -> bool:
        """Whether `expected` holds an objective followed by its gradients."""
        return self.kernel in c.PARAMETERS

    def problem(self, small: bool) -> Problem:
        return self.build(np.random.default_rng(0), *(self.small if small else self.full))


def normal(rng: Rng, *shape: int) -> Array:
    return rng.standard_normal(shape, dtype=np.float32)


def small_integers(rng: Rng, n: int) -> Array:
    return rng.integers(-100, 101, n, dtype=np.int32)


def open_unit(rng: Rng, n: int) -> Array:
    """Uniform on (0, 1), with both ends excluded even in float32."""
    return rng.integers(1, 2**24, n, dtype=np.int32).astype(np.float32) / 2**24


def wide(x: Array) -> Array:
    return x.astype(np.float64)


def recurrence(a: Array, b: Array) -> Array:
    """y[i] = a[i] y[i-1] + b[i] in float64, as a unit bidiagonal solve."""
    band = np.zeros((2, a.size), order="F")
    band[1, :-1] = -a[1:]
    return np.asarray(blas.dtbsv(1, band, wide(b), lower=1, diag=1))


def sumsq(rng: Rng, n: int) -> Problem:
    x = normal(rng, n)
    return Problem((x,), [np.square(x, dtype=np.float64).sum()], 1e-3)


def prefix(rng: Rng, n: int) -> Problem:
    x = small_integers(rng, n)
    return Problem((x,), [np.cumsum(x, dtype=np.int64).astype(np.int32)], 0)


def filter_map(rng: Rng, n: int) -> Problem:
    x = normal(rng, n)
    return Problem((x,), [2 * wide(x[x > 0]) + 1], 1e-6)


def histogram(rng: Rng, n: int, bins: int) -> Problem:
    keys = rng.integers(0, bins, n, dtype=np.int32)
    return Problem((keys, bins), [np.bincount(keys, minlength=bins)], 0)


def transpose(rng: Rng, n: int) -> Problem:
    x = normal(rng, n, n)
    return Problem((x,), [x.T.copy()], 0)


def permute(rng: Rng, *shape: int) -> Problem:
    x = normal(rng, *shape)
    return Problem((x,), [x.transpose(c.AXES).copy()], 0)


def sort(rng: Rng, n: int) -> Problem:
    x = normal(rng, n)
    return Problem((x,), [np.sort(wide(x))], 0)


def mss(rng: Rng, n: int) -> Problem:
    x = small_integers(rng, n)
    sums = np.cumulative_sum(x, dtype=np.int64, include_initial=True)
    return Problem((x,), [(sums - np.minimum.accumulate(sums)).max()], 0)


def linrec(rng: Rng, n: int) -> Problem:
    a, b = open_unit(rng, n), normal(rng, n)
    return Problem((a, b), [recurrence(a, b)], 1e-5)


def black_scholes(rng: Rng, n: int) -> Problem:
    z = normal(rng, n)
    payoff = np.maximum(c.SPOT * np.exp(c.DRIFT + c.DIFFUSION * wide(z)) - c.STRIKE, 0)
    return Problem((z,), [c.DISCOUNT * payoff.mean()], 1e-3)


def normalise(rng: Rng, rows: int, columns: int) -> Problem:
    x = normal(rng, rows, columns)
    shifted = wide(x) - x.min(1, keepdims=True)
    return Problem((x,), [shifted / shifted.max(1, keepdims=True)], 1e-5)


def softmax(rng: Rng, rows: int, columns: int) -> Problem:
    x = normal(rng, rows, columns)
    return Problem((x,), [scipy.special.softmax(wide(x), axis=1)], 1e-5)


def convolve(rng: Rng, n: int) -> Problem:
    x, w = normal(rng, n), normal(rng, c.TAPS)
    return Problem((x, w), [np.convolve(wide(x), wide(w), "same")], 1e-5)


def dft(rng: Rng, n: int) -> Problem:
    re, im = normal(rng, n), normal(rng, n)
    spectrum = np.fft.fft(wide(re) + 1j * wide(im))
    return Problem((re, im), [spectrum.real, spectrum.imag], 1e-4)


def matmul(rng: Rng, n: int) -> Problem:
    a, b = normal(rng, n, n), normal(rng, n, n)
    return Problem((a, b), [wide(a) @ wide(b)], 1e-5)


def gravity(position: Array, mass: Array) -> tuple[Array, Array]:
    """Each body's acceleration, and its potential due to the other bodies."""
    acceleration, potential = np.empty_like(position), np.empty_like(mass)
    for i in range(mass.size):
        offset = position - position[:, i, None]
        inverse = 1 / np.sqrt(np.einsum("cj,cj->j", offset, offset) + c.SOFTENING)
        inverse[i] = 0
        acceleration[:, i] = offset @ (mass * inverse * inverse * inverse)
        potential[i] = -mass @ inverse
    return acceleration, potential


def nbody(rng: Rng, n: int) -> Problem:
    position, mass = normal(rng, 3, n), open_unit(rng, n)
    return Problem((position, mass), [gravity(wide(position), wide(mass))[0]], 1e-4)


def mandelbrot(_: Rng, n: int) -> Problem:
    steps = np.arange(n, dtype=np.float32) * 3 / n
    xs, ys = steps - 2, steps - 1.5
    counts = np.zeros((n, n), np.int32)
    for row, y in zip(counts, wide(ys), strict=True):
        live, point, z = np.arange(n), wide(xs) + 1j * y, np.zeros(n, np.complex128)
        for _step in range(c.ESCAPE_LIMIT):
            row[live] += 1
            z = z * z + point
            inside = z.real**2 + z.imag**2 <= 4
            live, point, z = live[inside], point[inside], z[inside]
            if not live.size:
                break
    return Problem((xs, ys), [counts], 5e-3, count_mismatches=True)


def stencil(rng: Rng, n: int) -> Problem:
    start = normal(rng, n, n)
    u = wide(start)
    for _ in range(c.STENCIL_STEPS):
        p = np.pad(u, 1, "edge")
        u = 0.2 * (u + p[:-2, 1:-1] + p[2:, 1:-1] + p[1:-1, :-2] + p[1:-1, 2:])
    return Problem((start,), [u], 1e-4)


def spmv(rng: Rng, n: int) -> Problem:
    lengths = np.minimum(5.5 * wide(open_unit(rng, n)) ** (-2 / 3), n // 16).astype(np.int32)
    offsets = np.cumulative_sum(lengths, dtype=np.int32, include_initial=True)
    columns = rng.integers(0, n, offsets[-1], dtype=np.int32)
    values, x = normal(rng, columns.size), normal(rng, n)
    matrix = scipy.sparse.csr_array((wide(values), columns, offsets), shape=(n, n))
    return Problem((offsets, columns, values, x), [matrix @ wide(x)], 1e-4)


def kmeans(rng: Rng, n: int, d: int, k: int) -> Problem:
    points = normal(rng, n, d)
    x, centres = wide(points), wide(points[:k])
    nearest = (np.square(centres).sum(1) - 2 * x @ centres.T).argmin(1)
    means = np.stack([x[nearest == j].mean(0) for j in range(k)])
    return Problem((points, points[:k].copy()), [means], 5e-3)


def lse(rng: Rng, n: int) -> Problem:
    x = rng.standard_normal(n)
    return Problem((x,), [scipy.special.logsumexp(x), scipy.special.softmax(x)], 1e-9)


def gmm(rng: Rng, n: int, d: int, k: int) -> Problem:
    alpha, mu, q = rng.standard_normal(k), rng.random((k, d)), rng.standard_normal((k, d))
    lower, x = rng.standard_normal((k, d * (d - 1) // 2)), rng.standard_normal((n, d))
    diagonal, (columns, rows) = np.arange(d), np.triu_indices(d, 1)
    factor = np.zeros((k, d, d))
    factor[:, diagonal, diagonal], factor[:, rows, columns] = np.exp(q), lower

    centred = x - mu[:, None]
    whitened = centred @ factor.mT
    beta = (alpha + q.sum(1))[:, None] - np.square(whitened).sum(2) / 2
    value = scipy.special.logsumexp(beta, 0).sum() - n * scipy.special.logsumexp(alpha)
    value += c.WISHART_M * q.sum() - c.WISHART_GAMMA**2 / 2 * np.square(factor).sum()

    share = scipy.special.softmax(beta, 0)
    weighted = share[:, :, None] * whitened
    d_factor = -weighted.mT @ centred - c.WISHART_GAMMA**2 * factor
    gradients = [
        share.sum(1) - n * scipy.special.softmax(alpha),
        np.einsum("kr,krc->kc", weighted.sum(1), factor),
        d_factor[:, diagonal, diagonal] * np.exp(q) + share.sum(1)[:, None] + c.WISHART_M,
        d_factor[:, rows, columns],
    ]
    return Problem((alpha, mu, q, lower, x), [value + c.gmm_constant(n, d, k), *gradients], 1e-9)


def mlp(rng: Rng, batch: int, features: int, units: int, classes: int) -> Problem:
    arrays = (
        normal(rng, features, units) / features**0.5,
        normal(rng, units) / 10,
        normal(rng, units, classes) / units**0.5,
        normal(rng, classes) / 10,
        normal(rng, batch, features),
    )
    labels = rng.integers(0, classes, batch, dtype=np.int32)
    w1, b1, w2, b2, x = map(wide, arrays)
    hidden = np.maximum(x @ w1 + b1, 0)
    log_p = scipy.special.log_softmax(hidden @ w2 + b2, 1)
    d_logits = (np.exp(log_p) - np.eye(classes)[labels]) / batch
    d_hidden = d_logits @ w2.T * (hidden > 0)
    gradients = [x.T @ d_hidden, d_hidden.sum(0), hidden.T @ d_logits, d_logits.sum(0)]
    return Problem((*arrays, labels), [-log_p[np.arange(batch), labels].mean(), *gradients], 1e-3)


def nbody_energy(rng: Rng, n: int) -> Problem:
    position, mass = rng.standard_normal((3, n)), wide(open_unit(rng, n))
    acceleration, potential = gravity(position, mass)
    return Problem((position, mass), [mass @ potential / 2, -mass * acceleration], 1e-9)


def linrec_grad(rng: Rng, n: int) -> Problem:
    a, b = wide(open_unit(rng, n)), rng.standard_normal(n)
    y = recurrence(a, b)
    adjoint = recurrence(np.roll(a[::-1], 1), 2 * y[::-1])[::-1]
    return Problem((a, b), [y @ y, adjoint * np.append(0, y[:-1]), adjoint], 1e-9)


WORKLOADS = (
    Workload("sumsq", sumsq, (2**26,), (2**18,)),
    Workload("prefix", prefix, (2**26,), (2**18,)),
    Workload("filter_map", filter_map, (2**26,), (2**18,)),
    Workload("histogram_256", histogram, (2**26, 256), (2**18, 256)),
    Workload("histogram_1m", histogram, (2**26, 2**20), (2**18, 2**14)),
    Workload("transpose", transpose, (8192,), (512,)),
    Workload("permute", permute, (64, 64, 64, 256), (4, 32, 8, 64)),
    Workload("sort", sort, (2**24,), (2**16,)),
    Workload("mss", mss, (2**26,), (2**18,)),
    Workload("linrec", linrec, (2**25,), (2**17,)),
    Workload("black_scholes", black_scholes, (2**24,), (2**16,)),
    Workload("normalise_square", normalise, (4096, 4096), (256, 256)),
    Workload("normalise_tall", normalise, (2**20, 16), (2**12, 16)),
    Workload("normalise_wide", normalise, (4, 2**22), (4, 2**14)),
    Workload("softmax", softmax, (4096, 4096), (256, 256)),
    Workload("convolve", convolve, (2**22,), (2**16,)),
    Workload("dft", dft, (4096,), (256,)),
    Workload("matmul", matmul, (1024,), (128,)),
    Workload("nbody", nbody, (16384,), (512,)),
    Workload("mandelbrot", mandelbrot, (2048,), (128,)),
    Workload("stencil", stencil, (2048,), (128,)),
    Workload("spmv", spmv, (2**20,), (2**12,)),
    Workload("kmeans", kmeans, (2**19, 16, 64), (2**13, 16, 64)),
    Workload("lse", lse, (2**22,), (2**14,)),
    Workload("gmm_d64", gmm, (1000, 64, 50), (100, 16, 5)),
    Workload("gmm_d10", gmm, (10000, 10, 25), (200, 10, 5)),
    Workload("mlp", mlp, (1024, 784, 256, 10), (64, 48, 32, 10)),
    Workload("nbody_energy", nbody_energy, (4096,), (256,)),
    Workload("linrec_grad", linrec_grad, (2**22,), (2**12,)),
)
