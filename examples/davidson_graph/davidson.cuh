// Block Davidson for the lowest bands of a square lattice in plane waves. A block of threads has one k-point, and a
// thread one plane wave. V is the basis, and H c = e S c the small problem, with H = V^T H(k) V and S = V^T V.
#pragma once

#include <cstdint>

constexpr int mesh = 16;
constexpr int kpoints = mesh * mesh;
constexpr int side = 15;
constexpr int waves = side * side;
constexpr int bands = 8;
constexpr int largest_basis = 4 * bands;
constexpr double tolerance = 1e-6;  // Of each residual.

struct KPoint {
  double v[waves][largest_basis];
  double hv[waves][largest_basis];
  double h[largest_basis][largest_basis];
  double s[largest_basis][largest_basis];
  double c[bands][largest_basis];
  double e[bands];
};

/// Entry (g, other) of H(k): the kinetic energy, and a potential that couples neighbouring plane waves.
__host__ __device__ inline double hamiltonian(int k, int g, int other) {
  const int dx = g % side - other % side;
  const int dy = g / side - other / side;
  if (g != other) return dx * dx > 1 || dy * dy > 1 ? 0 : -0.3 / (dx * dx + 2 * dy * dy);
  const double x = g % side - side / 2 + (k % mesh + 0.5) / (2 * mesh);
  const double y = g / side - side / 2 + (k / mesh + 0.5) / (2 * mesh);
  return (x * x + y * y) / 2;
}

/// Starts from scrambled vectors of low kinetic energy.
__global__ void start(KPoint* points, std::int32_t* sizes) {
  const int k = blockIdx.x, g = threadIdx.x;
  const double kinetic = hamiltonian(k, g, g);
  for (int j = 0; j < bands; ++j) points[k].v[g][j] = sin(1.0 + g * g * (j + 1)) / (1 + kinetic * kinetic);
  if (g == 0) sizes[k] = bands;
}

/// Forms H and S.
__global__ void project(KPoint* points, const std::int32_t* sizes) {
  const int k = blockIdx.x, g = threadIdx.x, n = sizes[k];
  KPoint& p = points[k];
  for (int j = 0; j < n; ++j) p.hv[g][j] = 0;
  for (int other = max(g - side - 1, 0); other <= min(g + side + 1, waves - 1); ++other) {
    const double entry = hamiltonian(k, g, other);
    for (int j = 0; j < n && entry != 0; ++j) p.hv[g][j] += entry * p.v[other][j];
  }
  __syncthreads();
  for (int entry = g; entry < n * n; entry += waves) {
    const int i = entry % n, j = entry / n;
    double h = 0, s = 0;
    for (int w = 0; w < waves; ++w) {
      h += p.v[w][i] * p.hv[w][j];
      s += p.v[w][i] * p.v[w][j];
    }
    p.h[j][i] = h;
    p.s[j][i] = s;
  }
}

/// The 2-norm of a vector with an entry in each thread.
__device__ inline double norm_in_block(double x) {
  __shared__ double squares[waves];
  squares[threadIdx.x] = x * x;
  __syncthreads();
  double sum = 0;
  for (const double square : squares) sum += square;
  __syncthreads();
  return sqrt(sum);
}

/// Adds a correction for each band that has not converged. If there is none, a size of 0 flags the k-point as
/// converged, and from then on every kernel and the solver skip it.
__global__ void expand(KPoint* points, std::int32_t* sizes) {
  const int k = blockIdx.x, g = threadIdx.x, n = sizes[k];
  if (n == 0) return;
  KPoint& p = points[k];
  double ritz[bands] = {}, corrections[bands];
  int added = 0;
  for (int band = 0; band < bands; ++band) {
    double residual = 0;
    for (int j = 0; j < n; ++j) {
      ritz[band] += p.v[g][j] * p.c[band][j];
      residual += (p.hv[g][j] - p.e[band] * p.v[g][j]) * p.c[band][j];
    }
    if (norm_in_block(residual) < tolerance) continue;
    const double correction = residual / fmax(hamiltonian(k, g, g) - p.e[band], 1.0);
    corrections[added++] = correction / norm_in_block(correction);
  }

  // A full basis starts again from the Ritz vectors.
  const bool restarts = n + added > largest_basis;
  const int kept = restarts ? bands : n;
  for (int band = 0; restarts && band < bands; ++band) p.v[g][band] = ritz[band];
  for (int j = 0; j < added; ++j) p.v[g][kept + j] = corrections[j];
  if (g == 0) sizes[k] = added == 0 ? 0 : kept + added;
}
