// A few neighbouring samples of every coil hold signal in only some directions, since the coils see the same
// object and it is smaller than the field of view. Far out in k-space, the rest of them hold noise alone.
#include "mri/noise.hpp"

#include <algorithm>
#include <cmath>

#include "core/require.hpp"
#include "lanewise/calibration.hpp"
#include "mri/matrix.hpp"
#include "mri/readouts.hpp"

namespace lanewise::mri {
namespace {

/// The outer samples of some pieces of readouts.
struct Excerpt {
  Index coils = 0;
  /// [coil][sample]
  std::vector<Complex64> values;
  double gain = 1;
  /// For each sample, how many usable ones follow each other from it on.
  std::vector<Index> runs;
};

Excerpt take_excerpt(const Context& context, const Readouts& readouts) {
  constexpr Index most_values = 1 << 18;
  constexpr Index most_samples = 1 << 15;
  Pieces pieces{.starts = {}, .length = std::min<Index>(readouts.length(), 64)};
  const Index per_line = readouts.length() / pieces.length;
  const Index wanted =
      std::clamp(most_values / readouts.coils(), most_samples / 2, most_samples) / pieces.length;
  for (const Index piece : spread_indices(readouts.count() * per_line, wanted))
    pieces.starts.push_back({.line = piece / per_line, .sample = piece % per_line * pieces.length});

  Excerpt excerpt;
  excerpt.coils = readouts.coils();
  excerpt.values = readouts.values(context, pieces, excerpt.gain);
  const std::vector<Point> points = readouts.points(context, pieces);
  const Index count = std::ssize(points);
  Point reach{1e-30, 1e-30, 1e-30};
  for (const Point& point : points) {
    for (int c = 0; c < 3; ++c) reach[c] = std::max(reach[c], std::abs(point[c]));
  }
  // Zeros were never sampled.
  std::vector<double> radii(count, -1);
  std::vector<double> sampled;
  for (Index i = 0; i < count; ++i) {
    Index coil = 0;
    while (coil < excerpt.coils && excerpt.values[(coil * count) + i] == 0.0F) ++coil;
    if (coil == excerpt.coils) continue;
    radii[i] = std::hypot(points[i][0] / reach[0], points[i][1] / reach[1], points[i][2] / reach[2]);
    sampled.push_back(radii[i]);
  }
  excerpt.runs.resize(count);
  if (sampled.empty()) return excerpt;
  const auto middle = sampled.begin() + (std::ssize(sampled) / 2);
  std::ranges::nth_element(sampled, middle);
  for (Index i = count - 1; i >= 0; --i) {
    if (radii[i] >= *middle) excerpt.runs[i] = 1 + ((i + 1) % pieces.length == 0 ? 0 : excerpt.runs[i + 1]);
  }
  return excerpt;
}

constexpr Index most_sampled_coils = 48;
/// With fewer patches to each of their elements, the eigenvalues of noise spread too far.
constexpr Index least_patches_each = 6;

/// The longest patch that the excerpt has enough of, or 0.
Index patch_length(const Excerpt& excerpt) {
  constexpr Index elements = 64;
  const Index coils = std::min(excerpt.coils, most_sampled_coils);
  Index length = std::clamp<Index>(elements / coils, 3, 24);
  const auto patches = [&] {
    return std::ranges::count_if(excerpt.runs, [&](Index run) { return run >= length; });
  };
  while (length > 0 && patches() < least_patches_each * coils * length) length = length * 2 / 3;
  return length;
}

double noise_of(const Context& host, const Excerpt& excerpt, Index length) {
  constexpr Index most_patches_each = 48;
  const Index count = std::ssize(excerpt.runs);
  const std::vector<Index> coils = spread_indices(excerpt.coils, most_sampled_coils);
  std::vector<Index> starts;
  for (Index i = 0; i < count; ++i) {
    if (excerpt.runs[i] >= length) starts.push_back(i);
  }
  const Index size = std::ssize(coils) * length;
  const std::vector<Index> chosen =
      spread_indices(std::ssize(starts), std::max<Index>(most_patches_each * size, 2048));
  Matrix patches(size, std::ssize(chosen));
  for (Index row = 0; row < size; ++row) {
    const Complex64* coil = excerpt.values.data() + (coils[row / length] * count) + (row % length);
    for (Index i = 0; i < patches.columns; ++i) patches(row, i) = coil[starts[chosen[i]]];
  }
  const std::vector<float> powers = eigensystem(covariance(host, patches.all_rows(), patches.columns)).values;

  // The median of those that do not stand out from it. The noise of real coils spreads about this far.
  constexpr float spread = 3;
  Index first = 0;
  const auto median = [&] { return (powers[(first + size - 1) / 2] + powers[(first + size) / 2]) / 2; };
  while (first < size - 1 && powers[first] > spread * median()) ++first;
  // One or two coils leave only the margin round the object, which shows as a flat floor far below the rest.
  constexpr Index floor_length = 3;
  if (excerpt.coils <= 2 && size > 4 * floor_length && spread * spread * powers.back() < median() &&
      powers[size - floor_length] < 2 * powers.back())
    first = size - floor_length;
  return std::sqrt(std::max(median(), 0.0F)) / excerpt.gain;
}

}  // namespace

std::optional<double> estimate_noise(const Context& context, const Scan& scan) {
  std::vector<Excerpt> excerpts;
  Index length = 0;
  for (const Readouts& readouts : Readouts::of(context, scan)) {
    excerpts.push_back(take_excerpt(context, readouts));
    length = std::max(length, patch_length(excerpts.back()));
  }
  if (length == 0) return std::nullopt;
  // Signal only ever adds to an estimate.
  const Context host(context.execution(), Device::cpu());
  double least = HUGE_VAL;
  for (const Excerpt& excerpt : excerpts) {
    if (patch_length(excerpt) == length) least = std::min(least, noise_of(host, excerpt, length));
  }
  return least;
}

double estimate_noise(const Scan& scan, const Execution& execution) {
  const Context context(execution, choose_device(execution, {scan.kspace.device}));
  const std::optional<double> level = estimate_noise(context, scan);
  if (!level) {
    fail(
        "the k-space, of shape {}, has too few samples that are not zero to estimate its noise; expected at "
        "least {} for each coil",
        scan.kspace.shape, 2 * least_patches_each);
  }
  return *level;
}

}  // namespace lanewise::mri
