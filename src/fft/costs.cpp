#include "fft/costs.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "fft/radix_plan.hpp"
#include "lanes/dispatch.hpp"

namespace lanewise::fft {
namespace {

constexpr double first_cache_bytes = 32 << 10;
constexpr double second_cache_bytes = 512 << 10;

constexpr Index longest_narrow_column = 512;

double smooth_column_cycles(Index length, Target target) {
  int passes = 0;
  for (Index rest = length; rest > 1; ++passes) {
    int radix = 16;
    while (rest % radix != 0 || radix == 15 || radix == 14) --radix;
    rest /= radix;
  }
  const auto points = static_cast<double>(length);
  const double bytes = 2 * points * vector_bytes(target);
  const double misses = (2 * std::max(0.0, std::log2(bytes / first_cache_bytes))) +
                        (6 * std::max(0.0, std::log2(bytes / second_cache_bytes)));
  return (points * (std::log2(points) + (1.5 * passes) + misses)) + (15 * (passes + 1));
}

Split costed(Index rows, Index columns, int lanes, Target target) {
  constexpr double move = 2.5;
  const auto stage = [&](Index length, Index across) {
    return static_cast<double>(ceil_div<Index>(across, lanes)) *
           (smooth_column_cycles(length, target) + (move * static_cast<double>(length)));
  };
  const auto squares = static_cast<double>(ceil_div<Index>(rows, lanes) * ceil_div<Index>(columns, lanes));
  return {.rows = static_cast<int>(rows),
          .columns = static_cast<int>(columns),
          .cycles = stage(rows, columns) + stage(columns, rows) + (squares * lanes * (3 + std::log2(lanes)))};
}

/// In order, those up to `most` whose primes are at most `largest`.
std::vector<Index> smooth_numbers(Index most, int largest) {
  std::vector<Index> numbers{1};
  for (const int prime : {2, 3, 5, 7, 11, 13}) {
    for (std::size_t i = 0; prime <= largest && i < numbers.size(); ++i) {
      if (numbers[i] * prime <= most) numbers.push_back(numbers[i] * prime);
    }
  }
  std::ranges::sort(numbers);
  return numbers;
}

}  // namespace

bool fits_registers(Index length, int lanes) {
  return std::has_single_bit(static_cast<std::uint64_t>(length)) && length >= Index{2} * lanes &&
         length <= Index{16} * lanes;
}

Split choose_split(Index length, int lanes, Target target) {
  const bool convolves = !is_smooth(length);
  const Index least = convolves ? (2 * length) - 1 : length;
  // Sides within a factor of 4 of the square root include a divisor of any smooth length.
  const auto sides = smooth_numbers(4 * std::llround(std::sqrt(least) + 1), convolves ? 7 : 13);
  Split best{.cycles = std::numeric_limits<double>::infinity()};
  for (const Index rows : sides) {
    if (!convolves && length % rows != 0) continue;
    auto columns = std::ranges::lower_bound(sides, ceil_div(least, rows));
    for (int tried = 0; tried < (convolves ? 4 : 1) && columns != sides.end(); ++tried, ++columns) {
      if (!convolves && rows * *columns != length) continue;
      const Split split = costed(rows, *columns, lanes, target);
      if (split.cycles < best.cycles) best = split;
    }
  }
  if (convolves) {
    best.cycles *= 2;
  } else if (fits_registers(length, lanes)) {
    best.cycles = 0;
  } else if (length % lanes == 0 && length > lanes && length / lanes <= longest_narrow_column) {
    Split narrow = costed(length / lanes, lanes, lanes, target);
    narrow.cycles *= 0.75;
    if (narrow.cycles < best.cycles) best = narrow;
  }
  return best;
}

double column_cycles(Index length, Target target) {
  if (is_smooth(length)) return smooth_column_cycles(length, target);
  const Index size = next_fast_length((2 * length) - 1);
  return (2 * smooth_column_cycles(size, target)) + (6 * static_cast<double>(size));
}

int columns_together(Index length, Target target) {
  constexpr Index run_bytes = 1024;
  const Index point_bytes = 2 * Index{vector_bytes(target)};
  const Index fitting = static_cast<Index>(second_cache_bytes) / (length * point_bytes);
  return static_cast<int>(std::clamp(fitting, 128 / point_bytes, run_bytes / point_bytes));
}

}  // namespace lanewise::fft
