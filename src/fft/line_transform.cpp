#include "fft/line_transform.hpp"

#include <numeric>

namespace lanewise::fft {
namespace {

/// scale[i] · phase(i)
template <class T, class Phase>
Buffer<Complex<T>> make_factors(const Context& context, int count, const std::vector<double>& scale,
                                const Phase& phase) {
  std::vector<Complex<T>> factors(count);
  for (int i = 0; i < count; ++i) factors[i] = to_complex<T>(phase(i) * (scale.empty() ? 1 : scale[i]));
  return {context, factors};
}

}  // namespace

template <class T>
LineTransform<T>::LineTransform(const Context& context, const LineSpec& spec) {
  if (is_smooth(spec.length)) {
    plan_direct(context, spec);
  } else {
    plan_chirp(context, spec);
  }
  kernel_.passes = plan_.passes();
  kernel_.inputs = spec.inputs;
  kernel_.outputs = spec.outputs;
  kernel_.positions = positions_.data();
  kernel_.in_factors = in_factors_.data();
  kernel_.out_factors = out_factors_.data();
  kernel_.spectrum = spectrum_.data();
}

template <class T>
void LineTransform<T>::plan_direct(const Context& context, const LineSpec& spec) {
  plan_ = {context, choose_column_radices(spec.length, context.target())};
  kernel_.rotation = wrap(-spec.in_centre, spec.length);
  // The passes always have the minus sign; the other is the same spectrum read backwards.
  std::vector<int> positions(spec.outputs);
  for (int j = 0; j < spec.outputs; ++j) {
    positions[j] = plan_.position(wrap(static_cast<int>(spec.sign) * (spec.out_centre - j), spec.length));
  }
  positions_ = {context, positions};
  const auto none = [](int /*i*/) { return std::complex(1.0); };
  if (!spec.in_scale.empty()) in_factors_ = make_factors<T>(context, spec.inputs, spec.in_scale, none);
  if (!spec.out_scale.empty()) out_factors_ = make_factors<T>(context, spec.outputs, spec.out_scale, none);
}

/// Since ab = (a² + b² − (a − b)²) / 2, the DFT is a convolution with a chirp, between two more chirps.
template <class T>
void LineTransform<T>::plan_chirp(const Context& context, const LineSpec& spec) {
  const auto size = static_cast<int>(next_fast_length(spec.inputs + spec.outputs - 1));
  plan_ = {context, choose_column_radices(size, context.target())};
  const auto chirp = [&](Index m) {
    return root_of_unity(static_cast<Index>(spec.sign) * m * m, 2 * Index{spec.length});
  };
  in_factors_ =
      make_factors<T>(context, spec.inputs, spec.in_scale, [&](int i) { return chirp(i - spec.in_centre); });
  out_factors_ = make_factors<T>(context, spec.outputs, spec.out_scale,
                                 [&](int j) { return chirp(j - spec.out_centre); });
  spectrum_ = make_factors<T>(context, size, {}, [&](int at) {
    const int lag = at < spec.outputs ? at : at - size;
    return std::conj(chirp(lag + spec.in_centre - spec.out_centre)) / static_cast<double>(size);
  });

  std::vector<int> in_order(size);
  std::ranges::iota(in_order, 0);
  positions_ = {context, in_order};
  TransformLines<T> to_spectrum{};
  to_spectrum.passes = plan_.passes();
  to_spectrum.inputs = to_spectrum.outputs = size;
  to_spectrum.positions = positions_.data();
  to_spectrum.lines = {1, 1, 1};
  to_spectrum.in = to_spectrum.out = spectrum_.data();
  to_spectrum.in_layout = to_spectrum.out_layout = {.strides = {}, .step = 1};
  run(context, to_spectrum);
}

template <class T>
void LineTransform<T>::apply(const Context& context, const Extent& lines, const Complex<T>* in,
                             const LineLayout& in_layout, Complex<T>* out,
                             const LineLayout& out_layout) const {
  TransformLines<T> kernel = kernel_;
  kernel.lines = lines;
  kernel.in = in;
  kernel.in_layout = in_layout;
  kernel.out = out;
  kernel.out_layout = out_layout;
  run(context, kernel);
}

template class LineTransform<float>;
template class LineTransform<double>;

}  // namespace lanewise::fft
