// The CPU's rungs, compiled with -O3 -ffast-math and OpenMP.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "ladder.hpp"

#ifdef __x86_64__
#define WIDEST_VECTORS [[gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")]]
#else
#define WIDEST_VECTORS
#endif

namespace ladder {
namespace {

using Complex = std::complex<float>;
using Sums = std::vector<Complex>;

constexpr float two_pi = 2 * std::numbers::pi_v<float>;
constexpr int chunk = 1024;

inline float angle(const Problem& p, int m, int n) {
  return two_pi * ((p.kx[m] * p.x[n]) + (p.ky[m] * p.y[n]) + (p.kz[m] * p.z[n]));
}

/// Every sample adds to every voxel, so the outer loop cannot be shared between threads.
void textbook(const Problem& p, Sums& sums) {
  for (int m = 0; m < p.samples(); ++m) {
    const Complex mu = std::conj(p.phi[m]) * p.d[m];
    for (int n = 0; n < p.voxels(); ++n) sums[n] += mu * std::polar(1.0F, angle(p, m, n));
  }
}

Sums weighted(const Problem& p) {
  Sums mu(p.samples());
  for (int m = 0; m < p.samples(); ++m) mu[m] = std::conj(p.phi[m]) * p.d[m];
  return mu;
}

/// No faster, but nothing is left between the two loops, so they can change places.
void fission(const Problem& p, Sums& sums) {
  const Sums mu = weighted(p);
  for (int m = 0; m < p.samples(); ++m) {
    for (int n = 0; n < p.voxels(); ++n) sums[n] += mu[m] * std::polar(1.0F, angle(p, m, n));
  }
}

/// Each voxel gathers its own sum, so threads never meet.
void interchange(const Problem& p, Sums& sums) {
  const Sums mu = weighted(p);
#pragma omp parallel for
  for (int n = 0; n < p.voxels(); ++n) {
    for (int m = 0; m < p.samples(); ++m) sums[n] += mu[m] * std::polar(1.0F, angle(p, m, n));
  }
}

/// The sum is written once.
void registers(const Problem& p, Sums& sums) {
  const Sums mu = weighted(p);
#pragma omp parallel for
  for (int n = 0; n < p.voxels(); ++n) {
    Complex sum = 0;
    for (int m = 0; m < p.samples(); ++m) sum += mu[m] * std::polar(1.0F, angle(p, m, n));
    sums[n] = sum;
  }
}

/// A sine and a cosine of one angle become one call that the compiler cannot vectorise. Two sines it can.
WIDEST_VECTORS Complex sum_in_vectors(const Problem& p, const Sums& mu, int first, int end, int n) {
  float real = 0;
  float imaginary = 0;
  for (int m = first; m < end; ++m) {
    const float sine = std::sin(angle(p, m, n));
    const float cosine = std::sin(angle(p, m, n) + (two_pi / 4));
    real += (mu[m].real() * cosine) - (mu[m].imag() * sine);
    imaginary += (mu[m].imag() * cosine) + (mu[m].real() * sine);
  }
  return {real, imaginary};
}

/// A chunk of samples stays in the cache while every voxel reads it, a vector at a time.
void vector_sine(const Problem& p, Sums& sums) {
  const Sums mu = weighted(p);
#pragma omp parallel
  for (int first = 0; first < p.samples(); first += chunk) {
#pragma omp for schedule(static) nowait
    for (int n = 0; n < p.voxels(); ++n)
      sums[n] += sum_in_vectors(p, mu, first, std::min(p.samples(), first + chunk), n);
  }
}

template <auto loop>
Result timed(const Problem& problem) {
  Result result;
  const double seconds = seconds_for([&] {
    result.sums.assign(problem.voxels(), 0);
    loop(problem, result.sums);
  });
  result.seconds = seconds * problem.cube_voxels() / problem.voxels();
  return result;
}

}  // namespace

std::vector<Rung> cpu_loops() {
  return {{"textbook", timed<textbook>},
          {"loop fission", timed<fission>},
          {"interchange", timed<interchange>},
          {"registers", timed<registers>},
          {"vector sine", timed<vector_sine>}};
}

}  // namespace ladder
