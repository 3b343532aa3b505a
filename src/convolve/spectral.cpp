#include "convolve/spectral.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "fft/radix_plan.hpp"
#include "lanes/dispatch.hpp"
#include "lanes/staging.hpp"

namespace lanewise::convolve {
namespace {

/// The length of the blocks to cut a line into, or 0 to leave it whole.
Index block_length(const Geometry& geometry) {
  const Axis& axis = geometry.convolved.back();
  const auto length = static_cast<Index>(std::bit_ceil<std::size_t>(std::max<Index>(256, 6 * axis.kernel)));
  return geometry.convolved.size() == 1 && geometry.paired.empty() && axis.result >= 16 * length ? length : 0;
}

/// `batch`, and then the transformed `lengths`.
fft::Problem make_problem(Shape batch, const Shape& lengths, bool real) {
  std::vector<int> axes(lengths.size());
  std::ranges::iota(axes, static_cast<int>(batch.size()));
  batch.insert(batch.end(), lengths.begin(), lengths.end());
  return {.shape = batch, .axes = axes, .real = real};
}

template <class T, class Real = RealOf<T>>
Buffer<Complex<Real>> to_spectrum(const Context& context, const fft::Executor<Real>& executor,
                                  const fft::Problem& problem, const View<const T>& signal, Real scale) {
  const Shape shape = problem.spectrum_shape();
  const Buffer<Complex<Real>> spectrum(context, element_count(shape));
  const auto out = view_of<std::complex<Real>>(context, spectrum.data(), shape);
  if constexpr (std::is_same_v<T, Real>) {
    executor.from_real(context, signal, out, scale);
  } else {
    executor.transform(context, fft::Sign::minus, signal, out, scale);
  }
  return spectrum;
}

/// `count` elements of the last axis from `first`.
template <class T>
View<T> part(View<T> view, Index first, Index count) {
  view.data += first * view.strides.back();
  view.shape.back() = count;
  return view;
}

/// The last axis as `blocks` runs of `length`, each `hop` after the last.
template <class T>
View<T> in_blocks(View<T> view, Index blocks, Index length, Index hop) {
  view.shape.back() = length;
  view.shape.insert(view.shape.end() - 1, blocks);
  view.strides.insert(view.strides.end() - 1, hop * view.strides.back());
  return view;
}

}  // namespace

template <class T>
SpectralConvolver<T>::SpectralConvolver(const Context& context, const Geometry& geometry,
                                        const View<const T>& kernel)
    : axes_(geometry.convolved) {
  Shape batch = geometry.shared;
  batch.insert(batch.end(), geometry.paired.begin(), geometry.paired.end());
  Shape lengths;
  if (const Index length = block_length(geometry); length > 0) {
    hop_ = length - axes_[0].kernel + 1;
    batch.push_back(ceil_div(axes_[0].result, hop_));
    lengths.push_back(length);
  } else {
    for (const Axis& axis : axes_) {
      // What wraps round may land on the results that the mode drops.
      lengths.push_back(fft::next_fast_length(
          std::max(axis.first + axis.result, axis.signal + axis.kernel - 1 - axis.first)));
    }
  }
  problem_ = make_problem(batch, lengths, is_real);
  require_memory(context, element_count({3, element_count(problem_.shape), sizeof(T)}), "the convolution");
  executor_ = fft::make_executor<Real>(context, problem_);

  const fft::Problem of_kernel = make_problem(geometry.paired, lengths, is_real);
  const Input<T> values(context, kernel);
  spectrum_ = to_spectrum<T>(context, *fft::make_executor<Real>(context, of_kernel), of_kernel,
                             {reinterpret_cast<const T*>(values.data()), kernel.shape, context.device()},
                             static_cast<Real>(1.0 / static_cast<double>(element_count(lengths))));
}

template <class T>
Buffer<Element<T>> SpectralConvolver<T>::circular(const Context& context, const View<const T>& signal) const {
  auto spectra = to_spectrum<T>(context, *executor_, problem_, signal, Real{1});
  run(context, MultiplySpectra<Real>{.rows = spectra.size() / spectrum_.size(),
                                     .length = spectrum_.size(),
                                     .factors = spectrum_.data(),
                                     .spectra = spectra.data()});
  const auto product = view_of<Value>(context, spectra.data(), problem_.spectrum_shape());
  if constexpr (is_real) {
    const Buffer<T> whole(context, element_count(problem_.shape));
    executor_->to_real(context, product, view_of<T>(context, whole.data(), problem_.shape), 1);
    return whole;
  } else {
    executor_->transform(context, fft::Sign::plus, product, product, 1);
    return spectra;
  }
}

template <class T>
void SpectralConvolver<T>::apply(const Context& context, const View<const T>& signal,
                                 const View<T>& result) const {
  if (hop_ > 0) {
    apply_in_blocks(context, signal, result);
    return;
  }
  const Input<T> in(context, signal);
  const auto whole =
      circular(context, {reinterpret_cast<const T*>(in.data()), signal.shape, context.device()});
  View<T> kept = view_of<T>(context, whole.data(), problem_.shape);
  for (std::size_t d = 0; d < axes_.size(); ++d) kept.data += axes_[d].first * kept.strides[problem_.axes[d]];
  kept.shape = result.shape;
  copy_view(context, kept, result);
}

/// Overlap-save: the first kernel − 1 points of each block have wrapped round, and the block before supplies
/// them.
template <class T>
void SpectralConvolver<T>::apply_in_blocks(const Context& context, const View<const T>& signal,
                                           const View<T>& result) const {
  const Axis& axis = axes_[0];
  const Index wrapped = axis.kernel - 1;
  const Index blocks = ceil_div(axis.result, hop_);
  Shape padded_shape = signal.shape;
  padded_shape.back() = (blocks * hop_) + wrapped;
  const auto padding = Buffer<Element<T>>::zeros(context, element_count(padded_shape));
  const View<T> padded = view_of<T>(context, padding.data(), padded_shape);
  copy_view(context, signal, part(padded, wrapped - axis.first, axis.signal));

  const auto whole = circular(context, in_blocks(padded, blocks, hop_ + wrapped, hop_));
  // The padded signal is no longer needed, and has room for whole blocks of results.
  copy_view(context, part(view_of<T>(context, whole.data(), problem_.shape), wrapped, hop_),
            in_blocks(padded, blocks, hop_, hop_));
  copy_view(context, part(padded, 0, axis.result), result);
}

template class SpectralConvolver<float>;
template class SpectralConvolver<double>;
template class SpectralConvolver<std::complex<float>>;
template class SpectralConvolver<std::complex<double>>;

}  // namespace lanewise::convolve
