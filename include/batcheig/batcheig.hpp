// batcheig: many independent problems A x = lambda B x, with A Hermitian and B positive definite.
//
//   std::vector<batcheig::Problem<std::complex<double>>> problems;
//   for (auto& k : kpoints)
//     problems.push_back({.a = {k.h, k.n, k.ld}, .b = {k.s, k.n, k.ld}, .select = batcheig::lowest(bands),
//                         .values = k.energies, .vectors = {k.psi, k.n, k.ld}});
//   batcheig::Report report = batcheig::solve_batch(problems);
#pragma once

#include "batcheig/errors.hpp"
#include "batcheig/factor.hpp"
#include "batcheig/problem.hpp"
#include "batcheig/report.hpp"
#include "batcheig/solver.hpp"
#include "batcheig/stack.hpp"
#include "batcheig/types.hpp"
