#include "fft/split_plan.hpp"

namespace lanewise::fft {
namespace {

/// Beyond this a table of every twiddle would push the data out of the cache.
constexpr Index most_twiddle_bytes = Index{128} << 10;

template <class T>
Buffer<T> make_twiddles(const Context& context, const SplitPlan<T>& plan) {
  const Index groups = plan.all_twiddles ? plan.first.groups : 1;
  const Index frequencies = plan.first.pitch - 1;
  auto table = Buffer<T>::zeros(context, 2 * groups * frequencies * plan.lanes);
  for (Index slot = 0; slot < groups * plan.lanes; ++slot) {
    const Index column = plan.first.start(slot / plan.lanes, plan.lanes) + (slot % plan.lanes);
    T* lane = table.data() + (slot / plan.lanes * frequencies * 2 * plan.lanes) + (slot % plan.lanes);
    for (Index k = 0; k < plan.first.length && column < plan.first.width; ++k, lane += 2 * plan.lanes) {
      const Complex<double> root = plan.roots[k * column];
      lane[0] = static_cast<T>(root.re);
      lane[plan.lanes] = static_cast<T>(root.im);
    }
  }
  return table;
}

/// exp(−πi·j²/n)
template <class T>
PartedTable<T> make_chirp(const Context& context, Index n) {
  const RootTable roots(2 * n);
  Index square = 0;
  return {context, n, [&](Index j) {
            const Complex<double> root = roots[square];
            square += (2 * j) + 1;
            square -= square >= 2 * n ? 2 * n : 0;
            return root;
          }};
}

template <class T>
Buffer<T> make_spectrum(const Context& context, const SplitPlan<T>& plan) {
  const Index size = Index{plan.first.length} * plan.second.length;
  const auto kernel = Buffer<Complex<T>>::zeros(context, size);
  const double scale = 1 / static_cast<double>(size);
  for (Index j = 0; j < plan.length; ++j) {
    kernel.data()[j] = to_complex<T>({plan.chirp.re()[j] * scale, -plan.chirp.im()[j] * scale});
    if (j > 0) kernel.data()[size - j] = kernel.data()[j];
  }
  Buffer<T> spectrum(context, plan.matrix_size());
  run_on_cpu(context, SplitSpectrum<T>{.plan = plan, .line = &kernel.data()->re, .matrix = spectrum.data()});
  return spectrum;
}

}  // namespace

template <class T>
SplitStage<T>::SplitStage(const Context& context, int points, int columns, int lanes)
    : radices(context, choose_column_radices(points, context.target())),
      length(points),
      width(columns),
      groups(ceil_div(columns, lanes)),
      strip(std::min(groups, std::max(2, columns_together(points, context.target())))),
      pitch(std::max(points, lanes) + 1),
      positions(pitch - 1, static_cast<int>(pitch - 1)) {
  for (int k = 0; k < points; ++k) positions[k] = radices.position(k);
}

template <class T>
SplitPlan<T>::SplitPlan(const Context& context, Index signal_length, bool real, const Split& split)
    : length(complex_length(signal_length, real)),
      paired(length != signal_length),
      lanes(vector_bytes(context.target()) / static_cast<int>(sizeof(T))),
      register_vectors(fits_registers(length, lanes) ? static_cast<int>(length / lanes) : 0),
      first(context, split.rows, split.columns, lanes),
      second(context, split.columns, split.rows, lanes),
      all_twiddles(matrix_size() * Index{sizeof(T)} <= most_twiddle_bytes * 9 / 8),
      roots(split.size()) {
  twiddles = make_twiddles(context, *this);
  if (paired) untangling = untangling_twiddles<T>(context, length);
  if (split.size() == length) return;
  require_memory(context, 2 * (length + (2 * split.size())) * Index{sizeof(T)}, "the FFT's plan");
  chirp = make_chirp<T>(context, length);
  spectrum = make_spectrum(context, *this);
}

template struct SplitPlan<float>;
template struct SplitPlan<double>;

}  // namespace lanewise::fft
