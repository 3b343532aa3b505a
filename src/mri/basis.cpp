#include "mri/basis.hpp"

#include <algorithm>
#include <cmath>

#include "core/require.hpp"
#include "lanes/staging.hpp"
#include "mri/layout.hpp"

namespace lanewise::mri {

Basis::Basis(const Context& context, const View<const Complex64>& columns, Index frames) {
  View<const Complex64> view = columns.squeezed();
  while (view.rank() < 2) view = with_axis(view, view.rank(), 1, 0);
  if (view.shape[0] != frames) view = view.transposed();
  require(view.rank() == 2 && view.shape[0] == frames && view.shape[1] >= 1 && view.shape[1] <= frames,
          "the basis has shape {}; expected (frame, coefficient), with {} frames and no more coefficients",
          columns.shape, frames);
  const Index rank = view.shape[1];
  to_frames_ = {frames, rank};
  to_given_ = {rank, rank};
  copy_view<Complex64>(context, view, {to_frames_.values.data(), view.shape});
  is_real_ = std::ranges::all_of(to_frames_.values, [](Complex64 value) { return value.imag() == 0; });

  // Gram and Schmidt. Below each column stands how it is made of those given.
  using Column = std::vector<std::complex<double>>;
  const auto dot = [&](const Column& a, const Column& b) {
    std::complex<double> sum = 0;
    for (Index f = 0; f < frames; ++f) sum += std::conj(a[f]) * b[f];
    return sum;
  };
  std::vector<Column> done;
  for (Index k = 0; k < rank; ++k) {
    Column column(frames + rank);
    for (Index f = 0; f < frames; ++f) column[f] = to_frames_(f, k);
    column[frames + k] = 1;
    const double before = std::sqrt(dot(column, column).real());
    require(std::isfinite(before), "a value in column {} of the basis is not finite", k);
    for (const Column& earlier : done) {
      const std::complex<double> share = dot(earlier, column);
      for (Index i = 0; i < frames + rank; ++i) column[i] -= share * earlier[i];
    }
    const double length = std::sqrt(dot(column, column).real());
    require(
        length > 1e-6 * before,
        "column {} of the basis is zero or a combination of those before it; expected independent columns",
        k);
    for (std::complex<double>& value : column) value /= length;
    for (Index f = 0; f < frames; ++f) to_frames_(f, k) = column[f];
    for (Index j = 0; j < rank; ++j) to_given_(j, k) = column[frames + j];
    done.push_back(std::move(column));
  }
}

std::vector<Share> Basis::shares_of(Index frame) const {
  std::vector<Share> shares(rank());
  for (Index k = 0; k < rank(); ++k)
    shares[k] = {.unknown = k, .factor = to_complex<float>(to_frames_(frame, k))};
  return shares;
}

std::vector<Pairing> Basis::pairings() const {
  const Index frames = to_frames_.rows;
  std::vector<Pairing> all(rank());
  for (Index k = 0; k < rank(); ++k) {
    all[k].shares = {{.unknown = k}};
    for (Index f = 0; f < frames; ++f) all[k].weights.push_back(std::norm(to_frames_(f, k)));
  }
  const auto pair = [&](Index k, Index l, Complex64 unit) {
    Pairing pairing{.shares = {{.unknown = k}, {.unknown = l, .factor = to_complex<float>(unit)}},
                    .weights = {}};
    for (Index f = 0; f < frames; ++f) {
      const float weight = (std::conj(to_frames_(f, k) * unit) * to_frames_(f, l)).real();
      pairing.weights.push_back(weight);
      all[k].weights[f] -= weight;
      all[l].weights[f] -= weight;
    }
    all.push_back(std::move(pairing));
  };
  for (Index k = 0; k < rank(); ++k) {
    for (Index l = k + 1; l < rank(); ++l) {
      pair(k, l, 1);
      if (!is_real_) pair(k, l, {0, 1});
    }
  }
  return all;
}

}  // namespace lanewise::mri
