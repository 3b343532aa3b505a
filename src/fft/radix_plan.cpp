#include "fft/radix_plan.hpp"

#include <algorithm>
#include <limits>
#include <numbers>

namespace lanewise::fft {
namespace {

constexpr int largest_radix = 16;

bool has_butterfly(int radix) {
  bool found = false;
  with_radix(radix, [&](auto) { found = true; });
  return found;
}

Index without_factors_to(Index length, int largest) {
  for (int factor = 2; factor <= largest; ++factor) {
    while (length % factor == 0) length /= factor;
  }
  return length;
}

/// A pass costs a trip through memory, and more once its legs no longer fit the registers. The square term
/// prefers radices of like size.
double pass_cost(int radix, Target target) {
  const int registers = (target == Target::sse4 || target == Target::avx2) ? 16 : 32;
  return 1 + (radix * radix / 1024.0) + (2 * radix > registers + 8 ? 0.2 : 0);
}

struct Factorisation {
  std::vector<int> radices;
  double cost = 0;
};

Factorisation cheapest(int length, int largest, Target target) {
  if (length == 1) return {};
  Factorisation best{.radices = {}, .cost = std::numeric_limits<double>::infinity()};
  for (int radix = largest; radix > 1; --radix) {
    if (length % radix != 0 || !has_butterfly(radix)) continue;
    Factorisation rest = cheapest(length / radix, radix, target);
    rest.cost += pass_cost(radix, target);
    if (rest.cost < best.cost) {
      rest.radices.insert(rest.radices.begin(), radix);
      best = std::move(rest);
    }
  }
  return best;
}

}  // namespace

std::complex<double> root_of_unity(Index j, Index n) {
  // Whole quarter turns are exact, so only the rest goes through the sine.
  const Index quarters = ((8 * wrap(j, n)) + n) / (2 * n);
  const auto rest = static_cast<double>((4 * wrap(j, n)) - (quarters * n));
  const std::complex<double> root = std::polar(1.0, std::numbers::pi / 2 * rest / static_cast<double>(n));
  const std::complex<double> turned = quarters % 2 == 0 ? root : std::complex(-root.imag(), root.real());
  return quarters % 4 < 2 ? turned : -turned;
}

bool is_smooth(Index length) {
  return without_factors_to(length, 13) == 1;
}

Index next_fast_length(Index least) {
  auto length = round_up<Index>(least, 2);
  while (without_factors_to(length, 5) != 1) length += 2;
  return length;
}

std::vector<int> choose_radices(int length, Target target) {
  return cheapest(length, largest_radix, target).radices;
}

std::vector<int> choose_column_radices(int length, Target target) {
  if (target == Target::cuda) return choose_radices(length, target);
  std::vector<int> radices =
      cheapest(length, length % 256 == 0 ? largest_radix - 1 : largest_radix, target).radices;
  std::ranges::rotate(radices,
                      std::ranges::find_if(radices, [](int radix) { return radix < largest_radix; }));
  return radices;
}

template <class T>
RadixPlan<T>::RadixPlan(const Context& context, const std::vector<int>& radices, int shifts) {
  passes_.shifts = shifts;
  for (const int radix : radices) passes_.size *= radix;

  std::vector<Complex<T>> table;
  int block = passes_.size;
  for (const int radix : radices) {
    const int span = block / radix;
    const int copies = passes_.count == 0 ? shifts : 1;
    passes_.list.at(passes_.count++) = {
        .radix = radix, .span = span, .first_twiddle = static_cast<int>(table.size())};
    for (int shift = 0; shift < copies; ++shift) {
      for (int at = 0; at < block; ++at) {
        const Index leg = context.on_gpu() ? at / span : at % radix;
        const Index i = context.on_gpu() ? at % span : at / radix;
        table.push_back(to_complex<T>(root_of_unity(-((copies * leg) + shift) * i, Index{copies} * block)));
      }
    }
    block = span;
  }
  twiddles_ = {context, table};
  passes_.twiddles = twiddles_.data();
}

template <class T>
int RadixPlan<T>::position(int frequency) const {
  int position = frequency % passes_.shifts * passes_.size;
  frequency /= passes_.shifts;
  for (int p = 0; p < passes_.count; ++p) {
    position += frequency % passes_.list[p].radix * passes_.list[p].span;
    frequency /= passes_.list[p].radix;
  }
  return position;
}

template class RadixPlan<float>;
template class RadixPlan<double>;

}  // namespace lanewise::fft
