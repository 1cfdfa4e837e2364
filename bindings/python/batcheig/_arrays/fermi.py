"""Fermi occupations, and the chemical potential that gives a number of electrons, without reading anything back.

The last axis of `levels` and `weights` lists all levels that share a chemical potential. What belongs to such a group
as a whole has a last axis of length one.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .arguments import FLOAT64
from .framework import Array, Arrays, Framework, Operation

# These leave an error below 0.15 kt, which each step of Newton's method at least squares and halves.
_BISECTIONS, _NEWTON_STEPS = 9, 4


class Filling(NamedTuple):
    occupations: Array
    mu: Array
    jumps: Array
    """Where the occupations have no derivative."""


def fermi_function(fw: Framework, z: Array) -> Array:
    """1 / (1 + exp(z)), in a form whose derivative stays accurate in both tails."""
    decay = fw.xp.exp(fw.xp.where(z < 0, z, -z))
    tail = decay / (1 + decay)
    return fw.xp.where(z < 0, 1 - tail, tail)


def step_function(fw: Framework, offsets: Array, bound: Array, share: Array | float) -> Array:
    """The occupations at kt = 0, with `share` for a level within `bound` of the Fermi level."""
    zero = 0 * fw.xp.clip(offsets, -1, 1)  # It hands on NaN, and gives the result a derivative.
    return fw.xp.where(abs(offsets) <= bound, zero + share, zero + (offsets < 0))


def _tail(fw: Framework, like: Array) -> float:
    """This many kt from the chemical potential, an occupation is within eps^2 of 0 or 1."""
    return -2 * math.log(np.finfo(fw.dtype(like)).eps)


class FermiLevel:
    """Where the electrons end at kt = 0: in a gap, or in a level that is partly filled.

    `tolerance` is the relative error of the weights and of the count.
    """

    def __init__(
        self, fw: Framework, levels: Array, weights: Array, electrons: Array, kt: Array, tolerance: float
    ) -> None:
        self._fw, self._levels, self._weights, self._electrons = fw, levels, weights, electrons
        xp = fw.xp
        shares, count = (fw.convert(fw.detach(x), FLOAT64, levels) for x in (weights, electrons))
        order = xp.argsort(fw.detach(levels))
        in_order = fw.take(shares, order)
        is_filled = (xp.cumsum(in_order, -1) - in_order / 2 < count) & (in_order > 0)

        # Stands in for the missing neighbour of an empty or a full spectrum.
        beyond = fw.detach(2 * xp.amax(abs(levels), axis=-1, keepdims=True) + 2 * _tail(fw, levels) * kt + 1)
        highest = xp.amax(xp.where(is_filled, fw.take(levels, order), -beyond), axis=-1, keepdims=True)
        self._is_below = levels <= highest
        lowest = xp.amin(xp.where(~self._is_below & (shares > 0), levels, beyond), axis=-1, keepdims=True)

        surplus = _total(xp.where(self._is_below, shares, 0)) - count
        is_gap = abs(surplus) <= tolerance * count
        self._surplus = fw.convert(xp.where(is_gap, 0, surplus), fw.dtype(levels), levels)
        self._lower_edge = xp.where(is_gap | (surplus > 0), highest, lowest)
        self._upper_edge = xp.where(is_gap | (surplus < 0), lowest, highest)
        self._middle = (self._lower_edge + self._upper_edge) / 2

    def fill_cold(self, bound: Array) -> Filling:
        """Levels within `bound` of the Fermi level are a multiplet, and are filled evenly."""
        fw, xp, offsets = self._fw, self._fw.xp, self._levels - self._middle
        weights = fw.detach(self._weights)
        room = _total(xp.where(abs(offsets) <= bound, weights, 0))
        filled = _total(xp.where((abs(offsets) <= bound) & self._is_below, weights, 0)) - self._surplus
        share = xp.where(room > 0, xp.clip(filled / room, 0, 1), 0.5)
        return Filling(step_function(fw, offsets, bound, share), self._middle, room > 0)

    def fill_warm(self, kt: Array) -> Filling:
        """A wide gap is narrowed until its tails cannot underflow. That scales both alike, so mu stays where it is."""
        fw, xp, tail = self._fw, self._fw.xp, _tail(self._fw, self._levels)
        middle = fw.detach(self._middle)
        edges = fw.detach(xp.minimum(xp.maximum(self._levels, self._lower_edge), self._upper_edge))
        z = (self._levels - edges) / kt + xp.clip((edges - middle) / kt, -tail, tail)
        (shift,) = fw.apply(_ChemicalPotential(), z, self._weights, self._electrons, self._is_below, self._surplus)
        return Filling(fermi_function(fw, z - shift), middle + kt * shift, xp.zeros_like(self._surplus > 0))


def _total(terms: Array) -> Array:
    return terms.sum(-1)[..., None]


@dataclass(frozen=True)
class _ChemicalPotential(Operation):
    """(z, weights, electrons, is_below, surplus) -> the y at which the weights times f(z - y) sum to the electrons.

    It balances the particles above the Fermi level against the holes below, since in a gap both are lost in the
    rounding of the total. The derivative is that of an implicit function.
    """

    def evaluate(self, fw: Framework, *inputs: Array) -> Arrays:
        z, weights, _, is_below, surplus = inputs
        xp = fw.xp
        signs = xp.where(is_below, -1, xp.ones_like(z))
        charges = signs * weights

        def carriers(y: Array) -> Array:
            return 1 / (1 + xp.exp(signs * (z - y)))

        y, step = xp.zeros_like(surplus), _tail(fw, z)
        for _ in range(_BISECTIONS):
            step /= 2
            y = y - step * xp.sign(_total(charges * carriers(y)) + surplus)
        for _ in range(_NEWTON_STEPS):
            found = carriers(y)
            excess, slope = _total(charges * found) + surplus, _total(weights * found * (1 - found))
            y = y - xp.clip(excess / xp.where(slope > 0, slope, 1), -1, 1)
        # An empty or a full spectrum has no root.
        has_root = (surplus != 0) | ((charges > 0).any(-1) & (charges < 0).any(-1))[..., None]
        return (xp.where(has_root, y, 0),)

    def keep(self, inputs: Arrays, outputs: Arrays) -> Arrays:
        return *inputs[:2], *outputs

    def push_forward(self, fw: Framework, kept: Arrays, tangents: Arrays) -> Arrays:
        terms = [_total(slope * t) for slope, t in zip(self._slopes(fw, kept), tangents) if t is not None]
        return (sum(terms[1:], terms[0]) if terms else None,)

    def pull_back(self, fw: Framework, kept: Arrays, gradients: Arrays, wanted: Sequence[bool]) -> Arrays:
        slopes = self._slopes(fw, kept)
        return *(slope * gradients[0] if is_wanted else None for slope, is_wanted in zip(slopes, wanted)), None, None

    def _slopes(self, fw: Framework, kept: Arrays) -> Arrays:
        """Of y, along z, the weights and the electrons."""
        z, weights, y = kept
        occupations = fermi_function(fw, z - y)
        responses = weights * occupations * fermi_function(fw, y - z)
        total = _total(responses)
        total = fw.xp.where(total == 0, 1, total)
        return responses / total, -occupations / total, 1 / total
