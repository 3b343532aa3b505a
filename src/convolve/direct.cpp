#include "convolve/direct.hpp"

#include "lanes/dispatch.hpp"

namespace lanewise::convolve {

template <class T>
bool DirectConvolver<T>::suits(Target target, const Geometry& geometry) {
  using Sums = DirectSums<Element<T>>;
  if (target == Target::cuda || !geometry.paired.empty() || geometry.convolved.size() > 3) return false;
  const auto [planes, rows, line] = geometry.three_axes();
  // In products of real numbers: what the transforms cost for each result and to plan, and a padded row.
  constexpr double of_transforms = 80;
  constexpr double of_planning = 1e5;
  constexpr double of_padding = 1000;
  constexpr double of_tap = std::is_floating_point_v<T> ? 1 : 2.5;
  const Index strip = Sums::vectors * vector_bytes(target) / Index{sizeof(std::real(T{}))};
  const auto lines = static_cast<double>(element_count(geometry.shared) * planes.result * rows.result);
  const double for_each_row =
      (of_tap * static_cast<double>(round_up(line.result, strip) * line.kernel)) + of_padding;
  const double products = lines * static_cast<double>(planes.kernel * rows.kernel) * for_each_row;
  return line.kernel <= Sums::longest_kernel &&
         products <= of_planning + (of_transforms * lines * static_cast<double>(line.result));
}

template <class T>
DirectConvolver<T>::DirectConvolver(const Context& context, const Geometry& geometry,
                                    const View<const T>& kernel)
    : axes_(geometry.three_axes()), signals_(element_count(geometry.shared)) {
  const Input<T> taps(context, kernel);
  kernel_.assign(taps.data(), taps.data() + kernel.size());
}

template <class T>
void DirectConvolver<T>::apply(const Context& context, const View<const T>& signal,
                               const View<T>& result) const {
  const Input<T> in(context, signal);
  const Output<T> out(context, result, overlap(signal, result));
  run_on_cpu(context, DirectSums<Element<T>>{axes_, signals_, in.data(), kernel_.data(), out.data()});
  out.deliver(context);
}

template class DirectConvolver<float>;
template class DirectConvolver<double>;
template class DirectConvolver<std::complex<float>>;
template class DirectConvolver<std::complex<double>>;

}  // namespace lanewise::convolve
