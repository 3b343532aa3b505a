#include "nufft/point_spread.hpp"

#include <algorithm>
#include <cmath>

namespace lanewise::nufft {
namespace {

std::array<fft::LineSpec, 3> plain_specs(const Extent& sizes, fft::Sign sign) {
  std::array<fft::LineSpec, 3> specs = fft::centred_specs(sizes, sign);
  for (fft::LineSpec& spec : specs) spec.in_centre = spec.out_centre = 0;
  return specs;
}

}  // namespace

template <class T>
auto PointSpread<T>::lags_of(const Extent& image, const std::array<bool, 3>& on_grid) -> std::array<Lags, 3> {
  std::array<Lags, 3> lags{};
  Lags next = Lags::positive;
  for (int axis = 0; axis < 3; ++axis) {
    lags[axis] = on_grid[axis] || image[axis] == 1 ? Lags::periodic : std::exchange(next, Lags::both);
  }
  return lags;
}

template <class T>
Index PointSpread<T>::block_count(const Extent& image, const std::array<bool, 3>& on_grid) {
  return Index{1} << std::ranges::count(lags_of(image, on_grid), Lags::both);
}

template <class T>
PointSpread<T>::PointSpread(const Context& context, const Extent& image, const std::array<bool, 3>& on_grid,
                            const ShiftedAdjoint& adjoint)
    : image_(image),
      lags_(lags_of(image_, on_grid)),
      blocks_(context, block_count(image_, on_grid) * volume(image_)),
      scale_(1 / std::sqrt(volume(image_))) {
  std::vector<std::array<double, 3>> shifts(block_count(image_, on_grid));
  for (Index block = 0; block < std::ssize(shifts); ++block) {
    // Element n of a block is lag n, or lag n − N in the second block along an axis.
    Index rest = block;
    for (int axis = 2; axis >= 0; --axis) {
      const bool negative = lags_[axis] == Lags::both && std::exchange(rest, rest / 2) % 2 == 1;
      const Index shift = (image_[axis] / 2) - (negative ? image_[axis] : 0);
      shifts[block][axis] = static_cast<double>(shift);
    }
  }
  adjoint(shifts, blocks_.data());
}

template <class T>
PointSpread<T>::PointSpread(const Context& context, const Plan<T>& plan, const std::array<bool, 3>& on_grid)
    : PointSpread(context, plan.image(), on_grid, [&](const auto& shifts, Complex<T>* images) {
        const Index count = plan.points().count;
        const Buffer<Complex<T>> phases(context, std::ssize(shifts) * count);
        for (Index i = 0; i < std::ssize(shifts); ++i) {
          run(context,
              ShiftPhases<T>{
                  .points = plan.points(), .shift = shifts[i], .values = phases.data() + (i * count)});
        }
        plan.adjoint(context, phases.data(), images, std::ssize(shifts));
      }) {}

template <class T>
PointSpread<T>::PointSpread(const Context& context, const Complex<T>* mask, const Extent& image)
    : image_(image),
      lags_{Lags::periodic, Lags::periodic, Lags::periodic},
      blocks_(context, volume(image)),
      scale_(1 / static_cast<double>(volume(image))) {
  auto specs = fft::centred_specs(image, fft::Sign::plus);
  for (fft::LineSpec& spec : specs) spec.out_centre = 0;
  fft::VolumeTransform<T>(context, specs).apply(context, 1, mask, blocks_.data());
}

template <class T>
bool PointSpread<T>::wraps_exactly(int axis, Index size) const {
  return lags_[axis] == Lags::periodic && size == image_[axis];
}

template <class T>
std::vector<FoldTerm<T>> PointSpread<T>::fold_table(int axis, const Folding& folding, int terms) const {
  const Index length = image_[axis];
  const Index size = folding.sizes[axis];
  const Index stride = axis == 0 ? image_[1] * image_[2] : (axis == 1 ? image_[2] : 1);
  const Index second_block = volume(image_) * (axis == 1 && lags_[2] == Lags::both ? 2 : 1);

  std::vector<FoldTerm<T>> table;
  for (int shift = 0; shift < folding.shifts[axis]; ++shift) {
    for (Index at = 0; at < size * terms; ++at) {
      const Index lag = (at / terms) - (at % terms * size);
      if (std::abs(lag) >= length) {
        table.push_back({});
        continue;
      }
      double weight = axis == 2 ? scale_ : 1;
      // The real part of the spectrum brings back the conjugate half.
      if (lags_[axis] == Lags::positive && lag > 0) weight *= 2;
      if (folding.tapered && !wraps_exactly(axis, size)) {
        weight *= 1 - (static_cast<double>(std::abs(lag)) / static_cast<double>(length));
      }
      table.push_back(
          {.weight = to_complex<T>(shift == 0 ? weight : weight * fft::root_of_unity(-lag, 2 * size)),
           .offset =
               (wrap(lag, length) * stride) + (lag < 0 && lags_[axis] == Lags::both ? second_block : 0)});
    }
  }
  return table;
}

template <class T>
template <class Use>
void PointSpread<T>::for_each_spectrum(const Context& context, const Folding& folding, const Use& use) const {
  const Index count = Index{folding.shifts[1]} * folding.shifts[2];
  const Buffer<Complex<T>> spectra(context, count * volume(folding.sizes));
  const fft::VolumeTransform<T> transform(context, plain_specs(folding.sizes, fft::Sign::minus));
  Fold<T> fold{.sizes = folding.sizes,
               .shifts = folding.shifts,
               .terms = {},
               .tables = {},
               .function = blocks_.data(),
               .folded = spectra.data()};
  std::array<Buffer<FoldTerm<T>>, 3> tables;
  for (int axis = 0; axis < 3; ++axis) {
    fold.terms[axis] = lags_[axis] == Lags::positive || wraps_exactly(axis, folding.sizes[axis]) ? 1 : 2;
    tables[axis] = {context, fold_table(axis, folding, fold.terms[axis])};
    fold.tables[axis] = tables[axis].data();
  }
  for (int shift = 0; shift < folding.shifts[0]; ++shift) {
    fold.tables[0] = tables[0].data() + (shift * folding.sizes[0] * fold.terms[0]);
    run(context, fold);
    transform.apply(context, count, spectra.data(), spectra.data());
    use(shift, spectra);
  }
}

template <class T>
fft::Convolution<T> PointSpread<T>::make_convolution(const Context& context, const std::array<int, 3>& shifts,
                                                     T floor, T lambda) const {
  fft::Convolution<T> convolution(context, image_, shifts);
  const Extent sizes = convolution.sizes();
  const double scale = 1 / static_cast<double>(volume(sizes) * shifts[0] * shifts[1] * shifts[2]);
  for_each_spectrum(
      context, {.sizes = sizes, .shifts = shifts, .tapered = floor > 0},
      [&](int shift, const Buffer<Complex<T>>& spectra) {
        run(context, PlaceSpectrum<T>{
                         .sizes = sizes,
                         .shifts = shifts,
                         .first_shift = shift,
                         .offsets = {convolution.offsets(0), convolution.offsets(1), convolution.offsets(2)},
                         .spectra = spectra.data(),
                         .floor = floor,
                         .lambda = lambda,
                         .scale = static_cast<T>(scale),
                         .placed = convolution.spectrum()});
      });
  return convolution;
}

template <class T>
fft::Convolution<T> PointSpread<T>::normal_operator(const Context& context) const {
  std::array<int, 3> shifts{};
  for (int axis = 0; axis < 3; ++axis) {
    const Index size = fft::Convolution<T>::size_for(context.target(), image_[axis]);
    shifts[axis] = image_[axis] == 1 || wraps_exactly(axis, size) ? 1 : 2;
  }
  return make_convolution(context, shifts, 0, 0);
}

template <class T>
fft::Convolution<T> PointSpread<T>::density_inverse(const Context& context, T floor, T lambda) const {
  return make_convolution(context, {1, 1, 1}, floor, lambda);
}

template <class T>
Buffer<Complex<T>> PointSpread<T>::density(const Context& context) const {
  Buffer<Complex<T>> result;
  for_each_spectrum(context, {.sizes = image_, .shifts = {1, 1, 1}, .tapered = true},
                    [&](int /*shift*/, const Buffer<Complex<T>>& spectrum) { result = spectrum; });
  return result;
}

template class PointSpread<float>;

}  // namespace lanewise::nufft
