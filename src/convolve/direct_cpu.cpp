#include "convolve/direct.hpp"

#include "fft/workers.hpp"
#include "lanes/launch.hpp"

namespace lanewise {
namespace LANEWISE_TARGET {
namespace {

/// The taps along an outer axis that meet the signal at result `o`.
std::pair<Index, Index> taps_within(const convolve::Axis& axis, Index o) {
  return {max<Index>(0, o + axis.first + 1 - axis.signal), min(axis.kernel, o + axis.first + 1)};
}

/// Results [first, end) of one line, a strip of vectors at a time.
template <class E>
void sum_line(const convolve::DirectSums<E>& job, Index line, Index first, Index end) {
  using Sums = convolve::DirectSums<E>;
  constexpr Index lanes = lane_count<Scalar<E>>;
  constexpr Index strip = Sums::vectors * lanes;
  const auto [planes, rows, along] = job.axes;
  const Index row = line % rows.result;
  const Index plane = line / rows.result % planes.result;
  const E* const signal =
      job.signal + (line / rows.result / planes.result * planes.signal * rows.signal * along.signal);
  const auto [first_plane, end_plane] = taps_within(planes, plane);
  const auto [first_row, end_row] = taps_within(rows, row);
  const Index span = strip + along.kernel - 1;
  std::array<E, strip + Sums::longest_kernel> padded;

  for (Index o = first; o < end; o += strip) {
    const Index start = o + along.first - (along.kernel - 1);
    const Index low = max<Index>(start, 0);
    const Index high = min(start + span, along.signal);
    const bool is_inside = high - low == span;
    if (!is_inside) std::fill_n(padded.data(), span, E{});
    std::array<decltype(load(signal)), Sums::vectors> sums;
    sums.fill(load(signal, 0));
    for (Index p = first_plane; p < end_plane; ++p) {
      for (Index r = first_row; r < end_row; ++r) {
        const Index source = ((plane + planes.first - p) * rows.signal) + row + rows.first - r;
        const E* from = signal + (source * along.signal) + low;
        if (!is_inside) {
          std::copy_n(from, high - low, padded.data() + (low - start));
          from = padded.data();
        }
        const E* const taps = job.kernel + (((p * rows.kernel) + r) * along.kernel);
        for (Index k = along.kernel - 1; k >= 0; --k, ++from) {
          LANEWISE_UNROLL
          for (int v = 0; v < Sums::vectors; ++v) sums[v] += load(from + (v * lanes)) * taps[k];
        }
      }
    }
    E* const to = job.result + (line * along.result) + o;
    LANEWISE_UNROLL
    for (int v = 0; v < Sums::vectors; ++v) store(to + (v * lanes), sums[v], end - o - (v * lanes));
  }
}

template <class E>
void execute(const Context& context, const convolve::DirectSums<E>& job) {
  constexpr Index piece = 4096;
  const Index length = job.axes[2].result;
  const Index lines = job.signals * job.axes[0].result * job.axes[1].result;
  const Index pieces = ceil_div(length, piece);
  const bool is_shared = threads_for(context, lines * length / 4) > 1;
  fft::share_out(is_shared ? context.threads() : 1, lines * pieces, [&](Index first, Index end) {
    for (Index i = first; i < end; ++i)
      sum_line(job, i / pieces, i % pieces * piece, min(length, ((i % pieces) + 1) * piece));
  });
}

}  // namespace
}  // namespace LANEWISE_TARGET

LANEWISE_EXPORT_KERNEL(convolve::DirectSums<float>)
LANEWISE_EXPORT_KERNEL(convolve::DirectSums<double>)
LANEWISE_EXPORT_KERNEL(convolve::DirectSums<Complex<float>>)
LANEWISE_EXPORT_KERNEL(convolve::DirectSums<Complex<double>>)

}  // namespace lanewise
