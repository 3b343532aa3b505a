#include "fft/folding.hpp"

#include "fft/volume_transform.hpp"

namespace lanewise::fft {
namespace {

/// Point n takes lag n, and lag n − size too if any of those counts.
template <class T>
std::vector<FoldTerm<T>> fold_table(const LaggedKernel<T>& kernel, int axis, Index size, int shifts) {
  Index terms = 1;
  for (Index lag = -size; lag < 0 && terms == 1; ++lag) terms = kernel.lag(axis, lag).weight != 0 ? 2 : 1;
  std::vector<FoldTerm<T>> table(shifts * size * terms);
  for (Index at = 0; at < size * terms; ++at) {
    const Index lag = (at / terms) - (at % terms * size);
    const auto [weight, offset] = kernel.lag(axis, lag);
    table[at] = {.weight = to_complex<T>(weight), .offset = offset};
    if (shifts == 2)
      table[(size * terms) + at] = {.weight = to_complex<T>(weight * root_of_unity(-lag, 2 * size)),
                                    .offset = offset};
  }
  return table;
}

}  // namespace

template <class T>
void for_each_spectrum(const Context& context, const LaggedKernel<T>& kernel, const Extent& sizes,
                       const std::array<int, 3>& shifts,
                       const std::function<void(int, const Buffer<Complex<T>>&)>& use) {
  const Index count = Index{shifts[1]} * shifts[2];
  const Buffer<Complex<T>> spectra(context, count * volume(sizes));
  Fold<T> fold{.sizes = sizes,
               .shifts = shifts,
               .terms = {},
               .tables = {},
               .values = kernel.values,
               .folded = spectra.data()};
  std::array<Buffer<FoldTerm<T>>, 3> tables;
  std::array<LineSpec, 3> specs;
  for (int axis = 0; axis < 3; ++axis) {
    tables[axis] = {context, fold_table(kernel, axis, sizes[axis], shifts[axis])};
    fold.terms[axis] = static_cast<int>(tables[axis].size() / (sizes[axis] * shifts[axis]));
    fold.tables[axis] = tables[axis].data();
    specs[axis] = {.length = static_cast<int>(sizes[axis])};
  }
  const VolumeTransform<T> transform(context, specs);
  for (int shift = 0; shift < shifts[0]; ++shift) {
    fold.tables[0] = tables[0].data() + (shift * sizes[0] * fold.terms[0]);
    run(context, fold);
    transform.apply(context, count, spectra.data(), spectra.data());
    use(shift, spectra);
  }
}

template void for_each_spectrum(const Context&, const LaggedKernel<float>&, const Extent&,
                                const std::array<int, 3>&,
                                const std::function<void(int, const Buffer<Complex<float>>&)>&);
template void for_each_spectrum(const Context&, const LaggedKernel<double>&, const Extent&,
                                const std::array<int, 3>&,
                                const std::function<void(int, const Buffer<Complex<double>>&)>&);

}  // namespace lanewise::fft
