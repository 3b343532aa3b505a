#include "mri/mixing.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/require.hpp"
#include "mri/problem.hpp"

namespace lanewise::mri {
namespace {

constexpr Index most_mixed_coils = 1024;

Index count_coils(const View<const Complex64>& values, std::string_view name) {
  require(values.rank() >= 2 && values.size() > 0, "{} has shape {}; expected (coil, *samples)", name,
          values.shape);
  require(values.shape[0] <= most_mixed_coils,
          "{} has shape {}, which reads as {} coils; expected at most {}. The coils are the first axis", name,
          values.shape, values.shape[0], most_mixed_coils);
  return values.shape[0];
}

/// For `products` complex products with each value. Copying the values to a GPU costs as much as a few dozen.
Device choose_device_for(const View<const Complex64>& values, Index products, const Execution& execution) {
  constexpr double seconds_per_product = 1e-10;
  constexpr Index products_per_copy = 32;
  const Index saved = std::max<Index>(products - products_per_copy, 0);
  return choose_device(execution, {values.device},
                       seconds_per_product * static_cast<double>(values.size()) * static_cast<double>(saved),
                       2 * values.size() * Index{sizeof(Cfloat)});
}

Matrix covariance_of(const Context& context, const CoilData& data, const View<const Complex64>& view) {
  const Index length = view.size() / view.shape[0];
  return covariance(context, {.first = data.values.data(), .count = view.shape[0], .pitch = length}, length,
                    data.scale);
}

Array<Complex64> as_array(const Matrix& matrix) {
  Array<Complex64> array({matrix.rows, matrix.columns});
  std::ranges::copy(matrix.values, array.data());
  return array;
}

/// The fewest of `shares` that hold `energy` of what stands above the last of them.
Index count_needed(const std::vector<double>& shares, double energy) {
  // Among a few coils the weakest is no measure of the noise.
  constexpr Index least_for_floor = 8;
  const Index coils = std::ssize(shares);
  const double floor = coils >= least_for_floor && 4 * shares.back() < shares.front() ? shares.back() : 0;
  double wanted = energy * (1 - (floor * static_cast<double>(coils)));
  Index count = 0;
  while (count < coils && (wanted > 0 || energy == 1)) wanted -= shares[count++] - floor;
  return count;
}

}  // namespace

Matrix whitening_matrix(const Context& context, const View<const Complex64>& noise, double dwell_ratio) {
  const Index coils = count_coils(noise, "the noise scan");
  require(dwell_ratio > 1e-6 && dwell_ratio < 1e6, "the dwell ratio is {}; expected 1e-6 to 1e6",
          dwell_ratio);
  require(
      noise.size() >= 2 * coils * coils,
      "the noise scan has shape {}, which reads as {} samples of {} coils; expected (coil, *samples), with "
      "at least {} samples",
      noise.shape, noise.size() / coils, coils, 2 * coils);
  const CoilData data(context, noise, "the noise scan");
  require(!data.all_zero, "the noise scan is zero everywhere");

  // Through the correlations, so that coils of very different gains lose no precision.
  Matrix correlation = covariance_of(context, data, noise);
  std::vector<float> gains(coils);
  for (Index c = 0; c < coils; ++c) {
    const float variance = correlation(c, c).real();
    gains[c] = variance > 0 ? 1 / std::sqrt(variance) : 0;
  }
  for (Index i = 0; i < coils; ++i) {
    for (Index j = 0; j < coils; ++j) correlation(i, j) = correlation(i, j) * gains[i] * gains[j];
  }

  // A dead channel, or one that copies others, holds nothing but rounding, and is left out.
  constexpr float least_share = 1e-5F;
  const Eigensystem eigen = eigensystem(correlation);
  const auto unit = static_cast<float>(data.scale / std::sqrt(dwell_ratio));
  Matrix scaled = eigen.rows;
  for (Index i = 0; i < coils; ++i) {
    const float weight = eigen.values[i] > least_share * eigen.values[0] ? 1 / std::sqrt(eigen.values[i]) : 0;
    for (Index c = 0; c < coils; ++c) scaled(i, c) *= weight * gains[c] * unit;
  }
  return multiply(context, adjoint(eigen.rows), scaled);
}

Matrix mix_covariance(const Context& context, const Matrix& matrix, const Matrix& covariance) {
  float largest = 0;
  for (const Complex64 value : matrix.values) largest = std::max(largest, std::abs(value));
  Matrix scaled = matrix;
  for (Complex64& value : scaled.values) value /= largest;
  return multiply(context, multiply(context, scaled, covariance), adjoint(scaled));
}

Matrix compression_matrix(const Matrix& covariance, const CompressionOptions& options,
                          std::vector<double>* shares) {
  const Index coils = covariance.rows;
  require(options.coils.value_or(1) >= 1 && options.coils.value_or(1) <= coils,
          "{} virtual coils were asked for; expected 1 to the scan's {}", options.coils.value_or(1), coils);
  require(options.energy > 0 && options.energy <= 1, "the energy to keep is {}; expected above 0, up to 1",
          options.energy);
  Eigensystem eigen = eigensystem(covariance);
  require(eigen.values[0] > 0, "the k-space is zero everywhere, so its coils cannot be compressed");
  std::vector<double> found(eigen.values.begin(), eigen.values.end());
  for (double& share : found) share = std::max(share, 0.0);
  const double total = std::accumulate(found.begin(), found.end(), 0.0);
  for (double& share : found) share /= total;

  eigen.rows.keep_rows(options.coils.value_or(count_needed(found, options.energy)));
  if (shares != nullptr) *shares = std::move(found);
  return std::move(eigen.rows);
}

void mix_coils(const Context& context, const Matrix& matrix, const Cfloat* in, Index length, Cfloat* out) {
  const Input<Complex64> weights(context, {matrix.values.data(), {matrix.rows, matrix.columns}});
  const Index step = std::max<Index>((Index{1} << 31) / std::ssize(matrix.values), 1024);
  for (Index first = 0; first < length; first += step) {
    context.report("mixing coils", first, length);
    run(context, MixRows{.weights = {.first = weights.data(), .count = matrix.rows, .pitch = matrix.columns},
                         .in = {.first = in + first, .count = matrix.columns, .pitch = length},
                         .length = std::min(step, length - first),
                         .out = out + first,
                         .out_pitch = length});
  }
}

Array<Complex64> mix_coils(const View<const Complex64>& matrix, const View<const Complex64>& values,
                           const Execution& execution) {
  const Index coils = count_coils(values, "the array to mix");
  require(
      matrix.rank() == 2 && matrix.shape[0] >= 1 && matrix.shape[0] <= most_mixed_coils &&
          matrix.shape[1] == coils,
      "the matrix has shape {}; expected up to {} rows, and a column for each of the {} coils on the first "
      "axis of {}",
      matrix.shape, most_mixed_coils, coils, values.shape);
  const Context context(execution, choose_device_for(values, matrix.shape[0], execution));
  Matrix weights(matrix.shape[0], coils);
  copy_view<Complex64>(context, matrix, {weights.values.data(), matrix.shape});
  require(std::ranges::all_of(weights.values, [](Complex64 value) { return std::isfinite(std::abs(value)); }),
          "a value in the matrix is not finite");

  Shape shape = values.shape;
  shape[0] = weights.rows;
  const Index copied = is_usable_in_place(context, values) ? 0 : values.size();
  require_memory(context, (element_count(shape) + copied) * Index{sizeof(Cfloat)},
                 fmt::format("mixing the coils of {}", values.shape));
  const Input<Complex64> in(context, values);
  const Buffer<Cfloat> out(context, element_count(shape));
  mix_coils(context, weights, in.data(), values.size() / coils, out.data());
  Array<Complex64> result = to_array<Complex64>(context, out, shape, values.device);
  context.synchronize();
  return result;
}

Array<Complex64> whitening_matrix(const View<const Complex64>& noise, double dwell_ratio,
                                  const Execution& execution) {
  const Context context(execution, choose_device_for(noise, count_coils(noise, "the noise scan"), execution));
  return as_array(whitening_matrix(context, noise, dwell_ratio));
}

Compression compression_matrix(const View<const Complex64>& kspace, const CompressionOptions& options,
                               const Execution& execution) {
  const Context context(execution, choose_device_for(kspace, count_coils(kspace, "the k-space"), execution));
  const CoilData data(context, kspace, "the k-space");
  Compression result;
  result.matrix = as_array(compression_matrix(covariance_of(context, data, kspace), options, &result.shares));
  return result;
}

}  // namespace lanewise::mri
