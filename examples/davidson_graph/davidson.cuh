// Block Davidson for the lowest bands of a square lattice in plane waves. A block of threads has one k-point, and a
// thread one plane wave. V is the basis, and H c = e S c the small problem, with H = V^T H(k) V and S = V^T V.
#pragma once

#include <cstdint>

constexpr int mesh = 16;
constexpr int kpoints = mesh * mesh;
constexpr int side = 16;
constexpr int waves = side * side;
constexpr int warps = waves / 32;
constexpr int bands = 8;
constexpr int largest_basis = 4 * bands;
constexpr double tolerance = 1e-6;  // Of each residual.

struct KPoint {
  double v[largest_basis][waves];
  double hv[largest_basis][waves];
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
  for (int j = 0; j < bands; ++j) points[k].v[j][g] = sin(1.0 + g * g * (j + 1)) / (1 + kinetic * kinetic);
  if (g == 0) sizes[k] = bands;
}

__device__ inline double sum_in_warp(double x) {
  for (int distance = 16; distance > 0; distance /= 2) x += __shfl_xor_sync(~0U, x, distance);
  return x;
}

/// The 2-norm of a vector with an entry in each thread.
__device__ inline double norm_in_block(double x) {
  __shared__ double squares[warps];
  const double of_warp = sum_in_warp(x * x);
  if (threadIdx.x % 32 == 0) squares[threadIdx.x / 32] = of_warp;
  __syncthreads();
  double sum = 0;
  for (const double square : squares) sum += square;
  __syncthreads();
  return sqrt(sum);
}

/// Forms H(k) V, and then the lower triangles of H and S, with a warp for each entry.
__global__ void project(KPoint* points, const std::int32_t* sizes) {
  const int k = blockIdx.x, g = threadIdx.x, n = sizes[k];
  if (n == 0) return;
  KPoint& p = points[k];
  int neighbours[9];
  double entries[9];
  for (int i = 0; i < 9; ++i) {
    neighbours[i] = (g + (i / 3 - 1) * side + i % 3 - 1 + waves) % waves;
    entries[i] = hamiltonian(k, g, neighbours[i]);
  }
  for (int j = 0; j < n; ++j) {
    double sum = 0;
    for (int i = 0; i < 9; ++i) sum += entries[i] * p.v[j][neighbours[i]];
    p.hv[j][g] = sum;
  }
  __syncthreads();
  for (int j = g / 32; j < n; j += warps) {
    for (int i = j; i < n; ++i) {
      double h = 0, s = 0;
      for (int w = 0; w < waves; w += 32) {
        h += p.v[i][w + g % 32] * p.hv[j][w + g % 32];
        s += p.v[i][w + g % 32] * p.v[j][w + g % 32];
      }
      h = sum_in_warp(h);
      s = sum_in_warp(s);
      if (g % 32 == 0) p.h[j][i] = h, p.s[j][i] = s;
    }
  }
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
      ritz[band] += p.v[j][g] * p.c[band][j];
      residual += (p.hv[j][g] - p.e[band] * p.v[j][g]) * p.c[band][j];
    }
    if (norm_in_block(residual) < tolerance) continue;
    const double correction = residual / fmax(hamiltonian(k, g, g) - p.e[band], 1.0);
    corrections[added++] = correction / norm_in_block(correction);
  }

  // A full basis starts again from the Ritz vectors.
  const bool restarts = n + added > largest_basis;
  const int kept = restarts ? bands : n;
  for (int band = 0; restarts && band < bands; ++band) p.v[band][g] = ritz[band];
  for (int j = 0; j < added; ++j) p.v[kept + j][g] = corrections[j];
  if (g == 0) sizes[k] = added == 0 ? 0 : kept + added;
}
