#include "mri/phase_reference.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "fft/volume_transform.hpp"
#include "mri/matrix.hpp"

namespace lanewise::mri {
namespace {

/// A coarse image of each coil, in rows, with every pixel of the object scaled to about unit norm.
struct CoarseCoils {
  Matrix images;
  std::vector<float> norms;
  /// The pixel of the object that is nearest its middle.
  Index middle = 0;
};

CoarseCoils coarse_coils(const Context& host, const Calibration& calibration) {
  const Extent& extent = calibration.extent;
  std::array<fft::LineSpec, 3> specs;
  for (int axis = 0; axis < 3; ++axis) {
    const auto length = static_cast<int>(extent[axis]);
    specs[axis] = {.length = length, .sign = fft::Sign::plus, .out_centre = length / 2};
    for (int i = 0; i < length; ++i)
      specs[axis].in_scale.push_back(std::sin(std::numbers::pi * (i + 0.5) / length));
  }
  const Index pixels = volume(extent);
  Matrix whole(calibration.coils, pixels);
  fft::VolumeTransform<float>(host, specs)
      .apply(host, whole.rows, reinterpret_cast<const Cfloat*>(calibration.values.data()), whole.data());

  // A volume's every other pixel is plenty.
  const Index step = extent[0] > 1 ? 2 : 1;
  std::vector<Index> kept;
  std::vector<std::array<double, 3>> places;
  for (Index i = 0; i < pixels; ++i) {
    const Extent cell{i / extent[2] / extent[1], i / extent[2] % extent[1], i % extent[2]};
    if (cell[0] % step + cell[1] % step + cell[2] % step > 0) continue;
    kept.push_back(i);
    places.push_back(
        {static_cast<double>(cell[0]), static_cast<double>(cell[1]), static_cast<double>(cell[2])});
  }
  CoarseCoils coarse{.images = {whole.rows, std::ssize(kept)}, .norms = std::vector<float>(kept.size())};
  for (Index c = 0; c < whole.rows; ++c) {
    for (Index i = 0; i < std::ssize(kept); ++i)
      coarse.norms[i] += std::norm(coarse.images(c, i) = whole(c, kept[i]));
  }
  const float dim = 0.1F * std::sqrt(std::ranges::max(coarse.norms));
  std::array<double, 3> moments{};
  double mass = 0;
  for (Index i = 0; i < std::ssize(kept); ++i) {
    const float norm = std::sqrt(coarse.norms[i]);
    for (Index c = 0; c < whole.rows; ++c) coarse.images(c, i) /= std::max(norm, dim);
    coarse.norms[i] = norm / std::max(norm, dim);
    mass += coarse.norms[i];
    for (int axis = 0; axis < 3; ++axis) moments[axis] += coarse.norms[i] * places[i][axis];
  }
  double nearest = HUGE_VAL;
  for (Index i = 0; i < std::ssize(kept); ++i) {
    const auto gap = [&](int axis) { return places[i][axis] - (moments[axis] / mass); };
    // The margin keeps rounding from choosing between mirrored pixels.
    const double distance = std::hypot(gap(0), gap(1), gap(2));
    if (coarse.norms[i] < 0.99F || distance > nearest - 1e-2) continue;
    nearest = distance;
    coarse.middle = i;
  }
  return coarse;
}

/// Fits the combination's magnitude to a constant, as shimming does, for as long as it has blind spots.
Matrix even_combination(const Context& host, const CoarseCoils& coarse, const Eigensystem& principal) {
  constexpr int rounds = 12;
  constexpr float damping = 0.02F;
  constexpr float least_seen = 0.08F;
  const Matrix& images = coarse.images;
  Matrix damped = principal.rows;
  Matrix weights(1, images.rows);
  for (Index c = 0; c < images.rows; ++c) {
    weights(0, c) = std::conj(images(c, coarse.middle));
    for (Index i = 0; i < images.rows; ++i)
      damped(i, c) /= principal.values[i] + (damping * principal.values[0]);
  }
  Matrix best;
  Index fewest = images.columns + 1;
  for (int round = 0; round < rounds && fewest > 0; ++round) {
    normalise(weights.values.data(), weights.columns);
    Matrix seen = multiply(host, weights, images);
    Index blind = 0;
    for (Index i = 0; i < seen.columns; ++i) {
      const float magnitude = std::sqrt(std::norm(seen(0, i)));
      if (coarse.norms[i] > 0.99F && magnitude < least_seen) ++blind;
      seen(0, i) *= coarse.norms[i] / (magnitude + 1e-20F);
    }
    if (blind < fewest) best = weights;
    fewest = std::min(fewest, blind);
    const Matrix projected = adjoint(multiply(host, principal.rows, multiply(host, images, adjoint(seen))));
    weights = multiply(host, projected, damped);
  }
  return best;
}

}  // namespace

std::vector<Cfloat> phase_references(const Context& host, const Calibration& calibration) {
  const CoarseCoils coarse = coarse_coils(host, calibration);
  Eigensystem principal = eigensystem(covariance(host, coarse.images.all_rows(), coarse.images.columns));
  std::ranges::copy(even_combination(host, coarse, principal).values, principal.rows.values.begin());
  std::vector<Cfloat> references;
  references.reserve(principal.rows.values.size());
  for (const Complex64 value : principal.rows.values) references.push_back({value.real(), -value.imag()});
  return references;
}

}  // namespace lanewise::mri
