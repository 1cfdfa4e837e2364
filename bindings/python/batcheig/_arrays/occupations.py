"""Reads the arguments of `density_matrix` that say how to fill the levels, and groups those that share a mu."""

from __future__ import annotations

import math
import numbers
from collections.abc import Callable
from typing import Any

import numpy as np

from .arguments import aligned_to, read_numbers, read_reals
from .failures import NoDerivativeWhere, name_index, nan_where
from .fermi import FermiLevel, Filling, fermi_function, step_function
from .framework import Array, Framework, Shape
from .spectrum import present, tie_bound

_AT_A_LEVEL = "at kt = 0 the density has no derivative unless the Fermi level lies in a gap: use kt > 0"
_ALONG_THE_COUNT = "at kt = 0 the density has no derivative with respect to electrons or weights: use kt > 0"


def occupy(
    fw: Framework, w: Array, sizes: Array | None, electrons: Any, mu: Any, kt: Any, weights: Any, raises: bool
) -> tuple[Array, Array, Array]:
    """The occupations of the eigenvalues w, and mu and kt as arrays."""
    name, given = ("electrons", electrons) if mu is None else ("mu", mu)
    target = read_reals(fw, name, given, fw.dtype(w), w)
    groups = _Groups(fw, w, sizes, _group_shape(name, target.shape, w.shape[:-1]), kt, raises)
    target = fw.xp.broadcast_to(target, groups.shape)[..., None]
    if mu is None:
        weights = 1.0 if weights is None else weights
        tolerance = 16 * max(_precision(fw, *named) for named in (("a", w), (name, given), ("weights", weights)))
        filling = groups.fill(target, read_reals(fw, "weights", weights, fw.dtype(w), w), tolerance)
    else:
        filling = groups.fill_to(target)
    return groups.scatter(filling.occupations), filling.mu[..., 0], groups.kt


def _group_shape(name: str, shape: Shape, leading: Shape) -> Shape:
    if len(shape) > len(leading) or any(x != y and x != 1 for x, y in zip(shape, leading)):
        raise ValueError(f"{name} has shape {tuple(shape)}, which is not a prefix of the problems' {tuple(leading)}")
    return tuple(leading[: len(shape)])


def _precision(fw: Framework, name: str, value: Any) -> float:
    _, dtype = read_numbers(fw, name, value)
    return float(np.finfo(dtype).eps) if dtype.kind == "f" and dtype.itemsize >= 4 else 0.0


class _Groups:
    """The levels of a stack, with all that share a chemical potential along the last axis."""

    def __init__(self, fw: Framework, w: Array, sizes: Array | None, shape: Shape, kt: Any, raises: bool) -> None:
        self._fw, self._raises, self._stack_shape, self.shape = fw, raises, tuple(w.shape), shape
        if math.prod(w.shape[len(shape) :]) == 0:
            raise ValueError(f"the eigenvalues have shape {self._stack_shape}, so there are no levels to fill")
        self._levels = self._gather(w)
        self._present = None if sizes is None else self._gather(present(fw, sizes, w.shape[-1]))
        self._read_temperature(kt)

    def scatter(self, occupations: Array) -> Array:
        return self._trim(occupations).reshape(self._stack_shape)

    def fill_to(self, mu: Array) -> Filling:
        fw, offsets = self._fw, self._levels - mu
        self._require(~fw.xp.isnan(mu), "mu is NaN")

        def cold() -> Filling:
            bound = self._tie_bound()
            return Filling(step_function(fw, offsets, bound, 0.5), mu, self._trim(abs(offsets) <= bound))

        def warm(kt: Array) -> Filling:
            return Filling(fermi_function(fw, offsets / kt), mu, fw.xp.zeros_like(offsets > 0))

        occupations, _, jumps = self._at_temperature(cold, warm)
        return Filling(self._without_derivative(occupations, jumps, _AT_A_LEVEL), mu, jumps)

    def fill(self, electrons: Array, weights: Array, tolerance: float) -> Filling:
        fw, xp = self._fw, self._fw.xp
        weights = self._trim(self._gather(aligned_to(self._stack_shape[:-1], "weights", weights)[..., None]))
        is_valid = self._require(
            ((weights >= 0) & (weights < np.inf)).all(-1), "weights must be finite and not negative"
        )
        is_valid = is_valid & self._is_reachable(electrons[..., 0], weights.sum(-1), tolerance)
        has_failed = (~is_valid | xp.isnan(self._levels).any(-1))[..., None]

        level = FermiLevel(fw, self._levels, weights, electrons, self.kt, tolerance)
        occupations, mu, jumps = self._at_temperature(lambda: level.fill_cold(self._tie_bound()), level.fill_warm)
        if self._is_cold is not False and fw.is_differentiated(electrons, weights):
            count = electrons - weights.sum(-1)[..., None]
            zero = 0 * self._without_derivative(count, xp.broadcast_to(self.kt == 0, count.shape), _ALONG_THE_COUNT)
            occupations, mu = occupations + zero, mu + zero
        occupations, mu = (
            nan_where(fw, has_failed, self._without_derivative(x, jumps, _AT_A_LEVEL)) for x in (occupations, mu)
        )
        return Filling(occupations, mu, jumps)

    def _read_temperature(self, kt: Any) -> None:
        """`_is_cold` is None if kt is an array, whose value the host may not know."""
        fw, message = self._fw, "kt must be one finite number that is not negative"
        self.kt = read_reals(fw, "kt", kt, fw.dtype(self._levels), self._levels)
        is_number = isinstance(kt, numbers.Real)
        if self.kt.ndim > 0 or (is_number and not 0 <= kt < math.inf):
            raise ValueError(message)
        self._is_cold = bool(kt == 0) if is_number else None
        if not is_number:
            self.kt = nan_where(fw, ~self._require((self.kt >= 0) & (self.kt < np.inf), message), self.kt)

    def _at_temperature(self, cold: Callable[[], Filling], warm: Callable[[Array], Filling]) -> Filling:
        if self._is_cold is not None:
            return cold() if self._is_cold else warm(self.kt)
        where, is_cold = self._fw.xp.where, self.kt == 0
        return Filling(*(where(is_cold, x, y) for x, y in zip(cold(), warm(where(is_cold, 1, self.kt)))))

    def _is_reachable(self, electrons: Array, room: Array, tolerance: float) -> Array:
        fw = self._fw
        is_reachable = (electrons >= 0) & (electrons <= room * (1 + tolerance))
        if self._raises and fw.any(~is_reachable):
            failed, counts, rooms = (fw.to_numpy(x) for x in (~is_reachable, electrons, room))
            index = tuple(np.argwhere(failed)[0])
            message = f"the number of electrons{f' at index {name_index(index)}' if index else ''} cannot be reached"
            if counts.shape == rooms.shape == failed.shape:  # Under vmap they may differ.
                message += f": it is {counts[index]:g}, but the weighted levels hold from 0 to {rooms[index]:g}"
            raise ValueError(message)
        return is_reachable

    def _require(self, condition: Array, message: str) -> Array:
        if self._raises and self._fw.any(~condition):
            raise ValueError(message)
        return condition

    def _without_derivative(self, array: Array, condition: Array, reason: str) -> Array:
        if self._is_cold is False:
            return array
        return self._fw.apply(NoDerivativeWhere(reason, self._raises), array, condition)[0]

    def _tie_bound(self) -> Array:
        """It is measured on the whole group, since all eigenvalues of one problem may vanish, as at a Dirac point."""
        fw, levels = self._fw, self._fw.detach(self._levels)
        largest = fw.xp.amax(fw.xp.where(fw.xp.isnan(levels), 0, abs(levels)), axis=-1, keepdims=True)
        return tie_bound(self._stack_shape[-1], largest, fw.dtype(levels))

    def _gather(self, array: Array) -> Array:
        shape = self._stack_shape
        return self._fw.xp.broadcast_to(array, shape).reshape((*self.shape, math.prod(shape[len(self.shape) :])))

    def _trim(self, array: Array) -> Array:
        return array if self._present is None else self._fw.xp.where(self._present, array, False)
