#include "nudft/direct_sum.hpp"

#include "nudft/kernels.hpp"
#include "nudft/pace.hpp"

namespace lanewise::nudft {

template <class T>
void sum_directly(const Context& context, const Points& from, const Points& to, bool negative, double scale,
                  const Complex<T>* values, Complex<T>* sums, Index members) {
  constexpr Index most_sums = 1 << 18;
  constexpr Index pairs_per_wait = Index{1} << 36;
  const Index pairs_at_once = context.on_gpu() ? pairs_per_wait : Index{1} << 28;
  const Index chunk = std::min(most_sums, round_up(ceil_div(pairs_at_once, from.count), Points::padding));
  Pace pace(context, members * from.count * to.count, pairs_per_wait);
  for (Index member = 0; member < members; ++member) {
    for (Index first = 0; first < to.count; first += chunk) {
      const Points some = to.slice(first, chunk);
      run(context, SumPhasors<T>{.outer = from,
                                 .inner = some,
                                 .conjugate = negative,
                                 .weights = values + (member * from.count),
                                 .scale = scale,
                                 .sums = sums + (member * to.count) + first});
      pace.advance(from.count * some.count);
    }
  }
}

template void sum_directly(const Context&, const Points&, const Points&, bool, double, const Complex<float>*,
                           Complex<float>*, Index);
template void sum_directly(const Context&, const Points&, const Points&, bool, double, const Complex<double>*,
                           Complex<double>*, Index);

}  // namespace lanewise::nudft
