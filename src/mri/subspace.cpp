#include "mri/subspace.hpp"

#include <omp.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "fft/volume_transform.hpp"
#include "mri/coils.hpp"
#include "mri/matrix.hpp"

namespace lanewise::mri {
namespace {

Extent unflatten(Index i, const Extent& extent) {
  return {i / extent[2] / extent[1], i / extent[2] % extent[1], i % extent[2]};
}

/// G = Σ patch · patchᴴ, with rows (coil, place in the patch). It is never formed: a column is a correlation
/// of every coil with one shifted coil, which a few small FFTs give.
class PatchGram {
 public:
  PatchGram(const Context& host, const Calibration& calibration, const Extent& kernel)
      : host_(&host), calibration_(&calibration), kernel_(kernel) {
    std::array<fft::LineSpec, 3> whole;
    std::array<fft::LineSpec, 3> window;
    std::array<fft::LineSpec, 3> back;
    for (int axis = 0; axis < 3; ++axis) {
      const auto width = static_cast<int>(calibration.extent[axis]);
      const int length = width == 1 ? 1 : static_cast<int>(fft::next_fast_length(width));
      places_[axis] = width - kernel[axis] + 1;
      whole[axis] = {.length = length, .inputs = width};
      window[axis] = {.length = length, .sign = fft::Sign::plus, .inputs = static_cast<int>(places_[axis])};
      back[axis] = {.length = length, .sign = fft::Sign::plus, .outputs = static_cast<int>(kernel[axis])};
      cells_ *= length;
    }
    to_spectrum_ = {host, window};
    to_patch_ = {host, back};
    spectra_ = {host, calibration.coils * cells_};
    products_ = {host, calibration.coils * cells_};
    spectrum_ = {host, cells_};
    window_.resize(volume(places_));
    fft::VolumeTransform<float>(host, whole).apply(host, calibration.coils, values(), spectra_.data());
  }

  [[nodiscard]] Index size() const { return calibration_->coils * volume(kernel_); }

  [[nodiscard]] std::vector<float> diagonal() const {
    const Extent& whole = calibration_->extent;
    std::vector<float> sums(size());
    std::vector<float> lines(whole[0] * whole[1]);
    for (Index first = 0; first < size(); first += volume(kernel_)) {
      for (Index x = 0; x < kernel_[2]; ++x) {
        std::ranges::fill(lines, 0);
        for (Index line = 0; line < std::ssize(lines); ++line) {
          for (Index i = 0; i < places_[2]; ++i)
            lines[line] += norm(corner(first + x)[(line * whole[2]) + i]);
        }
        for (Index p = x; p < volume(kernel_); p += kernel_[2]) {
          const Extent place = unflatten(p, kernel_);
          double sum = 0;
          for (Index z = place[0]; z < place[0] + places_[0]; ++z) {
            for (Index y = place[1]; y < place[1] + places_[1]; ++y) sum += lines[(z * whole[1]) + y];
          }
          sums[first + p] = static_cast<float>(sum);
        }
      }
    }
    return sums;
  }

  void write_column(Index row, Cfloat* column) {
    const Extent& whole = calibration_->extent;
    for (Index line = 0; line < places_[0] * places_[1]; ++line) {
      const Cfloat* from =
          corner(row) + ((((line / places_[1]) * whole[1]) + (line % places_[1])) * whole[2]);
      std::transform(from, from + places_[2], window_.data() + (line * places_[2]),
                     [](Cfloat value) { return conj(value); });
    }
    to_spectrum_.apply(*host_, 1, window_.data(), spectrum_.data());
    // A few coils at a time stay in the cache, and give each thread its share.
    const Index group = std::max<Index>((1 << 15) / cells_, 1);
    const Index coils = calibration_->coils;
#pragma omp parallel for num_threads(host_->threads()) if (coils > group) schedule(static)
    for (Index first = 0; first < coils; first += group) {
      const Index count = std::min(group, coils - first);
      Cfloat* products = products_.data() + (omp_get_thread_num() * group * cells_);
      run(*host_, MultiplyCoils{.in = spectra_.data() + (first * cells_),
                                .coils = count,
                                .pixels = cells_,
                                .scale = 1 / static_cast<float>(cells_),
                                .image = spectrum_.data(),
                                .out = products});
      to_patch_.apply(*host_, count, products, column + (first * volume(kernel_)));
    }
  }

 private:
  [[nodiscard]] const Cfloat* values() const {
    return reinterpret_cast<const Cfloat*>(calibration_->values.data());
  }

  /// The first of the samples that one row's place in the patch sees as the patch moves over the block.
  [[nodiscard]] const Cfloat* corner(Index row) const {
    const Extent& whole = calibration_->extent;
    const Extent place = unflatten(row % volume(kernel_), kernel_);
    return values() + (row / volume(kernel_) * volume(whole)) +
           (((place[0] * whole[1]) + place[1]) * whole[2]) + place[2];
  }

  const Context* host_;
  const Calibration* calibration_;
  Extent kernel_;
  Extent places_{};
  Index cells_ = 1;
  fft::VolumeTransform<float> to_spectrum_;
  fft::VolumeTransform<float> to_patch_;
  Buffer<Cfloat> spectra_;
  Buffer<Cfloat> products_;
  Buffer<Cfloat> spectrum_;
  std::vector<Cfloat> window_;
};

/// Rows l with G ≈ Σ l·lᴴ, by Cholesky's method on the largest diagonal first. It stops well below the
/// threshold, long before full rank, which leaves a small eigenproblem however many coils there are.
Matrix leading_factor(const Context& host, PatchGram& gram, double threshold) {
  constexpr double depth = 0.03;
  constexpr int small_in_a_row = 4;
  const Index size = gram.size();
  const Index most_rows = std::min<Index>(size, 1536);
  std::vector<float> diagonal = gram.diagonal();
  const float rounding = 1e-6F * std::ranges::max(diagonal);

  // A coil's rows nearly tie. Were rounding to choose among them, the maps would depend on the data's scale.
  std::vector<float> preference(size);
  for (Index row = 0; row < size; ++row)
    preference[row] = 1 + static_cast<float>(std::fmod(static_cast<double>(row) * std::numbers::phi, 1.0));

  Matrix factor(0, size);
  factor.values.reserve(most_rows * size);
  Matrix weights(1, most_rows);
  float largest = 0;
  for (int small = 0; factor.rows < most_rows && small < small_in_a_row; ++factor.rows) {
    host.report("calibrating", factor.rows, most_rows);
    Index pivot = 0;
    float best = 0;
    for (Index row = 0; row < size; ++row) {
      if (diagonal[row] * preference[row] <= best) continue;
      best = diagonal[row] * preference[row];
      pivot = row;
    }
    if (diagonal[pivot] <= rounding) break;
    factor.values.resize(factor.values.size() + size);
    Cfloat* added = factor.data() + (factor.rows * size);
    gram.write_column(pivot, added);
    for (Index r = 0; r < factor.rows; ++r) weights(0, r) = -std::conj(factor(r, pivot));
    run(host, MixRows{.weights = weights.all_rows(),
                      .in = factor.all_rows(),
                      .length = size,
                      .accumulate = true,
                      .out = added,
                      .out_pitch = size});
    const float scale = 1 / std::sqrt(diagonal[pivot]);
    float power = 0;
    for (Index row = 0; row < size; ++row) {
      added[row] = added[row] * scale;
      diagonal[row] -= norm(added[row]);
      power += norm(added[row]);
    }
    diagonal[pivot] = 0;
    largest = std::max(largest, power);
    small = power < depth * threshold * largest ? small + 1 : 0;
  }
  return factor;
}

/// An orthonormal basis of the signal, in rows.
Matrix signal_basis(const Context& host, const Matrix& factor, double threshold) {
  Eigensystem eigen = eigensystem(covariance(host, factor.all_rows(), factor.columns));
  Matrix& scaled = eigen.rows;
  scaled.keep_rows(
      std::ranges::count_if(eigen.values, [&](float value) { return value >= threshold * eigen.values[0]; }));
  for (Index r = 0; r < scaled.rows; ++r) {
    const float scale = 1 / std::sqrt(eigen.values[r] * static_cast<float>(factor.columns));
    for (Index c = 0; c < scaled.columns; ++c) scaled(r, c) *= scale;
  }
  return multiply(host, scaled, factor);
}

}  // namespace

CoilConvolution project_onto_signal(const Context& host, const Calibration& calibration, const Extent& kernel,
                                    double threshold) {
  PatchGram gram(host, calibration, kernel);
  const Matrix basis = signal_basis(host, leading_factor(host, gram, threshold), threshold);
  const Matrix columns = adjoint(basis);

  const Index patch = volume(kernel);
  const Index pairs = calibration.coils * (calibration.coils + 1) / 2;
  CoilConvolution result{.lags = {(2 * kernel[0]) - 1, (2 * kernel[1]) - 1, (2 * kernel[2]) - 1},
                         .values = {}};
  const Index lags = volume(result.lags);
  result.values.resize(lags * pairs);
  std::vector<Index> lag_of(patch);
  for (Index p = 0; p < patch; ++p) {
    const Extent place = unflatten(p, kernel);
    lag_of[p] = (((place[0] * result.lags[1]) + place[1]) * result.lags[2]) + place[2];
  }
  // One coil's rows of the conjugate of the projection.
  const Buffer<Cfloat> rows(host, patch * basis.columns);
  for (Index coil = 0; coil < calibration.coils; ++coil) {
    host.report("projecting", coil, calibration.coils);
    run(host, MixRows{.weights = {.first = columns.all_rows().first + (coil * patch * basis.rows),
                                  .count = patch,
                                  .pitch = basis.rows},
                      .in = basis.all_rows(),
                      .length = (coil + 1) * patch,
                      .out = rows.data(),
                      .out_pitch = basis.columns});
    for (Index other = 0; other <= coil; ++other) {
      std::vector<Cfloat> sums(lags);
      for (Index p = 0; p < patch; ++p) {
        const Cfloat* row = rows.data() + (p * basis.columns) + (other * patch);
        for (Index q = 0; q < patch; ++q) sums[(lags / 2) + lag_of[p] - lag_of[q]] += row[q];
      }
      for (Index lag = 0; lag < lags; ++lag) {
        result.values[(lag * pairs) + (coil * (coil + 1) / 2) + other] =
            conj(sums[lag]) * (1 / static_cast<float>(patch));
      }
    }
  }
  return result;
}

}  // namespace lanewise::mri
