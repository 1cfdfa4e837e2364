"""Fits an sp3 tight-binding model with overlap to silicon's bands, by gradient descent in PyTorch.

The bands to fit come from Cohen and Bergstresser's empirical pseudopotential. The path crosses doubly and triply
degenerate levels, at which the gradient stays finite. Usage: fit_silicon_torch.py [PLOT]
"""

from __future__ import annotations

import itertools
import sys

import numpy as np
import torch
from matplotlib.figure import Figure
from numpy.typing import NDArray

import batcheig

# Lengths are in lattice constants, wave vectors in 2 pi over that, and energies in eV.
BASIS = np.array([[0, 1, 1], [1, 0, 1], [1, 1, 0]]) / 2
CELLS = np.array([[0, 0, 0], *-np.eye(3), *np.eye(3)])
CORNERS = {"L": [0.5, 0.5, 0.5], "Γ": [0.0, 0.0, 0.0], "X": [1.0, 0.0, 0.0]}
STEPS_PER_LEG = 12
PATH = np.concatenate(
    [np.linspace(CORNERS["L"], 0, STEPS_PER_LEG, False), np.linspace(0, CORNERS["X"], STEPS_PER_LEG + 1)]
)
FITTED = (0, 4)  # The valence bands and the lowest conduction band.


def pseudopotential_bands() -> NDArray[np.float64]:
    waves = np.array(list(itertools.product(range(-3, 4), repeat=3))) @ np.linalg.inv(BASIS).T
    waves = waves[(waves**2).sum(1) < 20.5]
    transfers = waves[:, None] - waves
    squares = np.rint((transfers**2).sum(-1))
    form_factors = 13.606 * np.select([squares == 3, squares == 8, squares == 11], [-0.21, 0.04, 0.08])
    potential = form_factors * np.cos(np.pi / 4 * transfers.sum(-1))
    kinetic = 3.810 * (2 * np.pi / 5.43) ** 2 * ((PATH[:, None] + waves) ** 2).sum(-1)
    w = batcheig.eigvalsh(potential + kinetic[..., None] * np.eye(len(waves)), subset_by_index=FITTED)
    return np.asarray(w - w[:, 3].max())


def slater_koster_terms() -> NDArray[np.float64]:
    """What multiplies the s and p levels, and the ss, sp, pp sigma and pp pi integrals, in each cell's block."""
    terms = np.zeros((6, len(CELLS), 8, 8))
    terms[:2, 0] = np.diag([1, 0, 0, 0] * 2), np.diag([0, 1, 1, 1] * 2)
    for cell in range(4):
        direction = (0.25 + CELLS[cell] @ BASIS) * 4 / np.sqrt(3)
        bond = np.zeros((4, 4, 4))
        bond[0, 0, 0] = 1
        bond[1, 0, 1:], bond[1, 1:, 0] = direction, -direction
        bond[2, 1:, 1:] = np.outer(direction, direction)
        bond[3, 1:, 1:] = np.eye(3) - np.outer(direction, direction)
        terms[2:, cell, :4, 4:] = bond
        terms[2:, cell + 3 if cell else 0, 4:, :4] = bond.swapaxes(1, 2)
    return terms


def main(plot: str = "silicon_fit.png", steps: int = 300) -> tuple[float, float]:
    """Returns the root-mean-square error before and after."""
    device = "cuda" if torch.cuda.is_available() else "cpu"
    target, terms = (torch.tensor(x, device=device) for x in (pseudopotential_bands(), slater_koster_terms()))
    energies = target.new_tensor([-4, 2, -2, 2, 3, -1]).requires_grad_()
    overlaps = target.new_zeros(4).requires_grad_()

    def model() -> torch.Tensor:
        h = torch.tensordot(energies, terms, 1)
        s = terms[0] + terms[1] + torch.tensordot(overlaps, terms[2:], 1)
        return batcheig.bands(h, CELLS, PATH @ BASIS.T, s, subset_by_index=FITTED)

    optimiser = torch.optim.Adam([{"params": [energies], "lr": 0.05}, {"params": [overlaps], "lr": 0.002}])
    errors = []
    for _ in range(steps):
        optimiser.zero_grad()
        loss = (model() - target).square().mean()
        loss.backward()
        optimiser.step()
        errors.append(loss.item() ** 0.5)

    figure = Figure(layout="constrained")
    axes = figure.subplots()
    lines = axes.plot(target.cpu().numpy(), "k.")[0], axes.plot(model().detach().cpu().numpy(), "C0")[0]
    axes.legend(lines, ["pseudopotential", "tight binding"])
    axes.set_xticks(STEPS_PER_LEG * np.arange(3), CORNERS)
    axes.set(ylabel="energy (eV)", title=f"Silicon: the error falls from {errors[0]:.2f} to {errors[-1]:.2f} eV")
    figure.savefig(plot)
    return errors[0], errors[-1]


if __name__ == "__main__":
    print("error before and after: {:.2f} eV, {:.2f} eV".format(*main(*sys.argv[1:2])))  # type: ignore[arg-type]
