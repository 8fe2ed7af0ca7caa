"""Random Fourier features: K(x, y) = mass · E cos(ω·(x − y)) ≈ Σⱼ aⱼ² cos(ωⱼ·x + bⱼ) cos(ωⱼ·y + bⱼ)."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import sympy as sp

from kalgebra import limits
from kalgebra.errors import DataError, FeatureMapError
from kalgebra.features.distances import NoSpectrum
from kalgebra.features.inputs import as_kernel, generator, require_defined, require_memory
from kalgebra.features.maps import FeatureMap, Step, shortened
from kalgebra.features.randomness import Source
from kalgebra.features.spectrum import Measure, spectral_measure
from kalgebra.kernels.evaluation import float_values
from kalgebra.kernels.kernel import Kernel
from kalgebra.numeric.evaluator import Evaluator
from kalgebra.numeric.threads import run_tasks, split
from kalgebra.options import whole_number
from kalgebra.symbolic.domains import Domain
from kalgebra.symbolic.nodes import dot, x, y
from kalgebra.symbolic.printing import to_text
from kalgebra.symbolic.separable import FAILURES

_BLOCK_VALUES = 100_000
_WAVE = sp.cos(dot(x, y))


class Waves(NamedTuple):
    """Feature j is amplitudes[j] · cos(frequencies[j]·x + phases[j])."""

    frequencies: np.ndarray
    phases: np.ndarray
    amplitudes: np.ndarray


class FourierMap(FeatureMap):
    """`dim` waves whose inner product is an unbiased estimate of a stationary kernel.

    On R^d the frequencies are drawn for each width of data that comes, always from the same seed.
    """

    title = "Random Fourier features"
    formula = r"\varphi_j(x) = a_j \cos(\langle \omega_j, x\rangle + b_j)"

    def __init__(self, kernel: Kernel, dim: int, seed: Any, quasi: bool) -> None:
        self.kernel, self.dim, self.quasi = kernel, dim, quasi
        self._seed = int(generator(seed).integers(2**63))
        self._waves: dict[int, Waves] = {}
        measure = self._measure(kernel.domain.min_dim)
        self._draw(measure, kernel.domain.min_dim)
        how = "a scrambled Sobol' sequence" if quasi else "stratified and orthogonal sampling"
        self.derivation = [
            Step(f"By Bochner's theorem, K(x, y) = {measure.mass:.6g}·E cos(ω·(x − y))."),
            Step("The law of ω follows from the formula: {}.", (measure.law,)),
            Step(f"The frequencies come from {how}, and each gives a cosine and a sine."),
        ]

    def waves(self, width: int | None = None) -> Waves:
        """The frequencies, phases and amplitudes for points of `width` columns."""
        width = width or self.kernel.domain.min_dim
        return self._waves[width] if width in self._waves else self._draw(self._measure(width), width)

    def _measure(self, width: int) -> Measure:
        try:
            return spectral_measure(self.kernel.bound, width)
        except NoSpectrum as failure:
            raise self._refusal(failure, width) from None
        except (*FAILURES, OverflowError):
            raise self._refusal(NoSpectrum(None, True), width) from None

    def _refusal(self, failure: NoSpectrum, width: int) -> FeatureMapError:
        part = "it" if failure.part is None else shortened(to_text(failure.part))
        if failure.stationary:
            reason = f"no rule gives a nonnegative spectral measure for {part} in dimension {width}"
        else:
            reason = f"it must be stationary, and {part} is not a function of x − y"
        return FeatureMapError(
            f"{self.kernel} gets no Fourier features: {reason}. If check(k) finds it PD, use low_rank_features(k, X)."
        )

    def _draw(self, measure: Measure, width: int) -> Waves:
        require_memory(self.dim, width)
        rng = np.random.default_rng(self._seed)
        try:
            parts = [_part_waves(part, size, width, rng, self.quasi) for part, size in _shares(measure, self.dim)]
        except NoSpectrum as failure:
            raise self._refusal(failure, width) from None
        return self._waves.setdefault(width, Waves(*map(np.concatenate, zip(*parts, strict=True))))

    def transform(self, points: np.ndarray) -> np.ndarray:
        frequencies, phases, amplitudes = self.waves(points.shape[1])
        out = np.empty((len(points), self.dim))
        with np.errstate(over="ignore", invalid="ignore"):
            if not np.isfinite(np.abs(points).max(axis=0, initial=0) @ np.abs(frequencies).T).all():
                raise DataError("A phase ω·x overflows. Rescale the data or the kernel.")
        # cos(ω·x + b) is a formula in (x, 1) and (ω, b), and the evaluator's cosine is vectorised where NumPy's is not.
        evaluator = Evaluator(_WAVE, {}, Domain())
        waves = evaluator.prepare(np.column_stack([frequencies, phases]))

        def block(rows: slice) -> None:
            lifted = np.column_stack([points[rows], np.ones(len(out[rows]))])
            np.multiply(evaluator.gram(lifted, waves), amplitudes, out=out[rows])

        run_tasks(block, split(len(points), max(16, _BLOCK_VALUES // self.dim)), blas=True)
        return out


def fourier_features(k: Kernel | str | sp.Expr, n: int = 1024, seed: Any = 0, quasi: bool = False) -> FourierMap:
    """n random features of a stationary PD kernel, from the spectral measure that its formula gives.

    With `quasi`, the frequencies come from a scrambled Sobol' sequence, which pays in low dimensions.
    """
    kernel = as_kernel(k)
    float_values(kernel)
    if not kernel.domain.is_numeric:
        raise FeatureMapError(f"Fourier features need vectors, not {kernel.domain}. Use low_rank_features(k, X).")
    require_defined(kernel)
    return FourierMap(kernel, whole_number("n", n, 1, limits.FEATURE_DIMENSION), seed, bool(quasi))


def _shares(measure: Measure, total: int) -> list[tuple[Measure, int]]:
    """Split the features among the summands: as few as make an atom exact, and the rest in proportion to mass."""
    parts = measure.parts or (measure,)
    sizes = np.array([1 if part.atom is not None and not part.atom.any() else 2 for part in parts])
    spare = total - int(sizes.sum())
    if spare < 0:
        return [(measure, total)]
    masses = np.array([part.mass * (part.atom is None) for part in parts])
    if not masses.any():
        masses = np.ones(len(parts))
    sizes += 2 * np.diff(np.round(np.cumsum(masses) / masses.sum() * (spare // 2)), prepend=0).astype(int)
    sizes[np.argmax(masses)] += spare % 2
    return list(zip(parts, sizes.tolist(), strict=True))


def _part_waves(measure: Measure, size: int, width: int, rng: np.random.Generator, quasi: bool) -> Waves:
    pairs = (size + 1) // 2
    drawn = np.zeros((pairs, width))
    measure.draw(drawn, np.arange(pairs), Source(rng, pairs, width, quasi))
    phases = np.tile([0, -np.pi / 2], pairs)[:size]
    amplitudes = np.full(size, np.sqrt(2 * measure.mass / size))
    if measure.atom is not None and not measure.atom.any():
        phases[:], amplitudes[:] = 0, np.sqrt(measure.mass / size)
    elif size % 2 and measure.atom is not None and size > 1:
        amplitudes[:-1], amplitudes[-1] = np.sqrt(2 * measure.mass / (size - 1)), 0
    elif size % 2:
        # A wave without its partner is unbiased only with a random phase.
        phases[-1] = rng.uniform(0, 2 * np.pi)
    return Waves(np.repeat(drawn, 2, axis=0)[:size], phases, amplitudes)
