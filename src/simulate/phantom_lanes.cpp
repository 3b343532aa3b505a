#include "simulate/phantom.hpp"

#include <numbers>

#include "lanes/launch.hpp"
#include "lanes/turns.hpp"

namespace lanewise {
namespace LANEWISE_TARGET {
namespace {

using mri::CoilWaves;
using mri::Ellipsoid;
using Real = Lane<float>;
using Vector = std::array<Real, 3>;
using PerWave = std::array<Complex<Real>, CoilWaves::max_count>;

constexpr float pi = std::numbers::pi_v<float>;

LANEWISE_INLINE Real dot(const Vector& a, const mri::Point& b) {
  return (a[0] * b[0]) + (a[1] * b[1]) + (a[2] * b[2]);
}

LANEWISE_INLINE Vector minus(const Vector& a, const mri::Point& b) {
  return {a[0] - b[0], a[1] - b[1], a[2] - b[2]};
}

/// The squared length of `v` after scaling it along the axes of `part`.
LANEWISE_INLINE Real stretched_norm(const Vector& v, const Ellipsoid& part, const mri::Point& scale) {
  const Complex<Real> turned = times_conj(Complex<Real>{v[0], v[1]}, part.heading);
  const Real third = v[2] * scale[2];
  return norm(Complex<Real>{turned.re * scale[0], turned.im * scale[1]}) + (third * third);
}

/// The Fourier transform of the unit disc or ball at |k|² = `square`: J_ν(2π|k|) / |k|^ν, with ν = rank / 2.
template <int rank>
LANEWISE_INLINE Real ball_transform(Real square) {
  constexpr float order = rank / 2.0F;
  // Hankel's expansion: exact after one term for the ball, and good to 1e-7 for the disc from |k| = 1.
  const Real k = sqrt(max(square, Real(1.0F)));
  const Real inverse = 1.0F / k;
  Complex<Real> sum{1.0F, 0.0F};
  LANEWISE_UNROLL
  for (int term = rank == 2 ? 10 : 1; term > 0; --term) {
    const int odd = (2 * term) - 1;
    const Real ratio =
        inverse * (static_cast<float>((rank * rank) - (odd * odd)) / (16 * pi * static_cast<float>(term)));
    sum = {1.0F - (sum.im * ratio), sum.re * ratio};
  }
  const Real envelope = inverse * (rank == 2 ? sqrt(inverse) : inverse) * (1 / pi);
  const Real far = (sum * phasor(k - ((order / 4) + 0.125F))).re * envelope;
  if (all(square > 1.0F)) return far;

  Real series = 1.0F;
  LANEWISE_UNROLL
  for (int term = 14; term > 0; --term) {
    const auto n = static_cast<float>(term);
    series = 1.0F - (series * min(square, Real(1.0F)) * (pi * pi / (n * (n + order))));
  }
  return select(square > 1.0F, far, series * (rank == 2 ? pi : 4 * pi / 3));
}

template <int rank>
LANEWISE_INLINE Complex<Real> phantom_transform(const mri::Phantom& phantom, const Vector& k) {
  Complex<Real> sum{0.0F, 0.0F};
  for (const Ellipsoid& part : phantom.parts) {
    const float mass = part.intensity * part.radii[0] * part.radii[1] * (rank == 3 ? part.radii[2] : 1);
    sum += phasor(-dot(k, part.centre)) * (ball_transform<rank>(stretched_norm(k, part, part.radii)) * mass);
  }
  return sum;
}

/// Stores each coil's weighted sum of `values`, with coils `stride` apart.
LANEWISE_INLINE void store_coils(const CoilWaves& waves, const PerWave& values, Cfloat* to, Index stride,
                                 int active) {
  for (Index coil = 0; coil < waves.coils; ++coil) {
    Complex<Real> sum{0.0F, 0.0F};
    for (int wave = 0; wave < waves.count; ++wave)
      sum += values[wave] * waves.weights[(coil * waves.count) + wave];
    store(to + (coil * stride), sum, active);
  }
}

template <int rank>
void sample_kspace(const Context& context, const mri::PhantomKspace& job) {
  for_each_lane<float>(context, 1, job.samples, [=] LANEWISE_HD(Index /*row*/, Index i, int active) {
    Vector k{0.0F, 0.0F, 0.0F};
    for (int axis = 0; axis < rank; ++axis) k[axis] = load(job.trajectory + (axis * job.samples) + i, active);
    PerWave shifted;
    for (int wave = 0; wave < job.waves.count; ++wave)
      shifted[wave] = phantom_transform<rank>(job.phantom, minus(k, job.waves.frequencies[wave])) * job.scale;
    store_coils(job.waves, shifted, job.kspace + i, job.samples, active);
  });
}

void execute(const Context& context, const mri::PhantomKspace& job) {
  with_constant<2, 3>(job.phantom.rank, [&](auto rank) { sample_kspace<rank>(context, job); });
}

/// The mean over a regular grid of points in the pixel at `centre`.
LANEWISE_INLINE Real pixel_mean(const mri::PhantomImage& job, const Vector& centre) {
  const int rank = job.phantom.rank;
  const int steps = rank == 2 ? 8 : 3;
  const int points = steps * steps * (rank == 2 ? 1 : steps);
  mri::Point step{};
  for (int axis = 0; axis < rank; ++axis) step[axis] = 1 / static_cast<float>(steps * job.lengths[axis]);
  const float middle = static_cast<float>(steps - 1) / 2;

  Real sum = 0.0F;
  for (const Ellipsoid& part : job.phantom.parts) {
    const mri::Point shrink{1 / part.radii[0], 1 / part.radii[1], 1 / part.radii[2]};
    const Vector offset = minus(centre, part.centre);
    const float reach = middle * (step[0] + step[1] + step[2]) * max(shrink[0], max(shrink[1], shrink[2]));
    if (all(stretched_norm(offset, part, shrink) > (1 + reach) * (1 + reach))) continue;
    Real inside = 0.0F;
    for (int point = 0; point < points; ++point) {
      const std::array index{point % steps, point / steps % steps, point / steps / steps};
      mri::Point shift{};
      for (int axis = 0; axis < 3; ++axis)
        shift[axis] = (static_cast<float>(index[axis]) - middle) * step[axis];
      inside += select(stretched_norm(minus(offset, shift), part, shrink) <= 1.0F, Real(1.0F), Real(0.0F));
    }
    sum += inside / static_cast<float>(points) * part.intensity;
  }
  return max(sum, Real(0.0F));  // intensities that cancel leave rounding errors
}

void execute(const Context& context, const mri::PhantomImage& job) {
  const Index pixels = volume(job.lengths);
  const Index length = job.lengths[job.phantom.rank - 1];
  for_each_lane<float>(context, pixels / length, length, [=] LANEWISE_HD(Index row, Index i, int active) {
    const Real column = load(job.columns + i, active);
    const Vector position = job.phantom.rank == 2
                                ? Vector{mri::pixel_position(row, job.lengths[0]), column, 0.0F}
                                : Vector{mri::pixel_position(row / job.lengths[1], job.lengths[0]),
                                         mri::pixel_position(row % job.lengths[1], job.lengths[1]), column};
    const Index pixel = (row * length) + i;
    store(job.image + pixel, Complex<Real>{pixel_mean(job, position), 0.0F}, active);
    PerWave fields;
    for (int wave = 0; wave < job.waves.count; ++wave)
      fields[wave] = phasor(dot(position, job.waves.frequencies[wave]));
    store_coils(job.waves, fields, job.maps + pixel, pixels, active);
  });
}

}  // namespace
}  // namespace LANEWISE_TARGET

LANEWISE_EXPORT_KERNEL(mri::PhantomKspace)
LANEWISE_EXPORT_KERNEL(mri::PhantomImage)

}  // namespace lanewise
