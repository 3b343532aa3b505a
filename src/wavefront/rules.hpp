// The built-in cell rules.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>

#include "wavefront/rule.hpp"

namespace lanewise::wavefront {

#ifdef __CUDACC__
using ::max;
using ::min;
#else
using std::max;
using std::min;
#endif

/// D(i, j) = ‖xᵢ − yⱼ‖² + min(D(i − 1, j), D(i, j − 1), D(i − 1, j − 1))
template <class T>
struct Warping : Rule<T> {
  static constexpr bool masks_band = true;
  static constexpr Blocking cpu_tile{4, 2};
  static constexpr int gpu_pair_rows = 128 / sizeof(T);
  static constexpr T outside = std::numeric_limits<T>::infinity();

  /// What the series were divided by, to keep their squares in range.
  T scale = 1;

  LANEWISE_INLINE static std::array<T, 1> edge(int i, int j) {
    return std::array<T, 1>{i == 0 && j == 0 ? T{0} : T{outside}};
  }

  template <class V>
  LANEWISE_INLINE static V compare(V x, V y) {
    return (x - y) * (x - y);
  }

  template <class V>
  LANEWISE_INLINE static V add_channel(V cost, V x, V y, int /*channel*/) {
    return cost + compare(x, y);
  }

  template <class V>
  LANEWISE_INLINE static std::array<V, 1> cell(const std::array<V, 1>& north, const std::array<V, 1>& west,
                                               const std::array<V, 1>& north_west, V cost) {
    return std::array<V, 1>{cost + lesser(lesser(west[0], north_west[0]), north[0])};
  }

  /// There is no NaN, which a GPU's minimum of doubles is slow to allow for.
  template <class V>
  LANEWISE_INLINE static V lesser(V a, V b) {
    if constexpr (std::is_same_v<V, double>) {
      return a < b ? a : b;
    } else {
      return min(a, b);
    }
  }

  LANEWISE_INLINE T score(T total, int /*columns*/) const { return std::sqrt(total) * scale; }
};

/// Edit distance a cell at a time, for tracing. Symbols are below 2³¹.
struct EditSteps : Rule<std::int32_t> {
  LANEWISE_INLINE static Cell<Value> edge(int i, int j) { return Cell<Value>{i + j}; }

  template <class V>
  LANEWISE_INLINE static V compare(V x, V y) {
    return min(x ^ y, V(1));
  }

  template <class V>
  LANEWISE_INLINE static Cell<V> cell(const Cell<V>& north, const Cell<V>& west, const Cell<V>& north_west,
                                      V cost) {
    return Cell<V>{min(north_west[0] + cost, min(west[0], north[0]) + V(1))};
  }
};

/// All ones if the top bit is set.
LANEWISE_INLINE std::uint32_t spread_top_bit(std::uint32_t word) {
  return static_cast<std::uint32_t>(static_cast<std::int32_t>(word) >> 31);
}

template <class Function>
LANEWISE_INLINE std::uint32_t logic(std::uint32_t a, std::uint32_t b, std::uint32_t c, Function function) {
  return function(a, b, c);
}

LANEWISE_INLINE int count_bits(std::uint32_t word) {
#ifdef __CUDA_ARCH__
  return __popc(word);
#else
  return std::popcount(word);
#endif
}

/// Edit distance by Myers' bit vectors. A cell is 32 steps of x, and says where the distance rises and falls:
/// along its bottom edge (0 or 1), and down its right edge (a bit a step). Channel c holds bit c of the
/// letters, so no table grows with the alphabet.
struct EditBits : Rule<std::uint32_t, 4> {
  enum Part : std::uint8_t { rises_across, falls_across, rises_down, falls_down };
  using Score = std::int32_t;
  static constexpr int passed_down = 2;
  static constexpr int steps_per_row = 32;
  static constexpr bool reads_letters = true;
  static constexpr bool sums_rows = true;
  static constexpr Blocking cpu_tile{4, 1};
  static constexpr int gpu_pair_rows = 4;
  static constexpr int gpu_tile_rows = 1;
  static constexpr int gpu_held_channels = 8;

  /// Every letter is below this.
  Index letters = 0;

  LANEWISE_INLINE static Value row_value(const Element* x, int length, int row, int channel) {
    const int first = row * steps_per_row;
    const int count = length - first < steps_per_row ? length - first : steps_per_row;
    Value plane = 0;
    for (int k = 0; k < count; ++k) plane |= ((x[first + k] >> channel) & 1U) << k;
    return plane;
  }

  LANEWISE_INLINE static Cell<Value> edge(int /*i*/, int /*j*/) { return Cell<Value>{1, 0, ~0U, 0}; }

  /// The steps whose letter is not y.
  template <class V>
  LANEWISE_INLINE static V compare(V x, V y) {
    return x ^ spread_top_bit(y << 31);
  }

  template <class V>
  LANEWISE_INLINE static V add_channel(V differs, V x, V y, int channel) {
    return logic(differs, x, spread_top_bit(y << (31 - channel)),
                 [](auto a, auto b, auto c) { return a | (b ^ c); });
  }

  template <class V>
  LANEWISE_INLINE static Cell<V> cell(const Cell<V>& north, const Cell<V>& west,
                                      const Cell<V>& /*north_west*/, V differs) {
    const V rises = west[rises_down];
    const V falls = west[falls_down];
    const auto unless_either = [](auto a, auto b, auto c) { return a | ~(b | c); };
    // A fall across runs down through rises as a carry does through ones.
    const V seeds = ~differs & rises;
    const V sum = seeds + rises + north[falls_across];
    const V falls_above = logic(sum, seeds, rises, [](auto a, auto b, auto c) { return a ^ b ^ c; });
    const V falls_below = logic(seeds, sum, rises, [](auto a, auto b, auto c) { return a | (~b & c); });
    const V level = logic(differs, falls_above, falls, [](auto a, auto b, auto c) { return ~a | b | c; });
    const V rises_below = logic(falls, level, rises, unless_either);
    const V rises_above = (rises_below + rises_below) | north[rises_across];
    return Cell<V>{rises_below >> 31, falls_below >> 31,
                   logic(falls_above, level, rises_above, unless_either), rises_above & level};
  }

  LANEWISE_INLINE static void gather(Score& total, const Cell<Value>& cell, int steps_left) {
    const Value used = steps_left >= steps_per_row ? ~0U : (1U << steps_left) - 1;
    total += count_bits(cell[rises_down] & used) - count_bits(cell[falls_down] & used);
  }

  LANEWISE_INLINE static Score score(Score total, int columns) { return total + columns; }

  /// The band that holds every alignment of at most `distance` edits.
  static int radius_for(Score distance, int m, int n) { return (distance - std::abs(m - n)) / 2; }
};

/// A score that is yet to be computed, or that overflowed its lane.
inline constexpr std::int32_t unknown_score = std::numeric_limits<std::int32_t>::min();
/// The side of a substitution table. Its last letter pads, and scores 0.
inline constexpr int table_side = 32;

/// Gotoh's alignment with affine gaps. A cell holds its best score, and those of a gap that goes on from it
/// down and across. Gaps open only from `unless_down`, which shortens the chain from row to row and loses
/// nothing, since a gap down and then across scores as one across and then down.
template <class T>
struct Affine : Rule<T, 3> {
  enum Part : std::uint8_t { best, gap_down, gap_across };
  using Element = std::uint8_t;
  using Score = std::int32_t;
  static constexpr int passed_down = 2;
  static constexpr bool reads_letters = true;
  static constexpr bool substitutes = true;
  static constexpr bool tracks_best = true;
  static constexpr Blocking cpu_pairs{1, 8};
  static constexpr Blocking cpu_tile{2, 4};
  static constexpr int gpu_pair_rows = 32;
  static constexpr int gpu_tile_rows = 8;

  /// [x][y], and then [y][x].
  const std::int8_t* table = nullptr;
  int letters = 0;
  /// Zero or less.
  T open = 0;
  T extend = 0;
  /// A local alignment's zero, which no score falls below.
  T floor = std::numeric_limits<T>::min();
  /// Past this, one more match could wrap round.
  T ceiling = std::numeric_limits<T>::max();

  LANEWISE_INLINE static int letter_at(const Element* x, int length, int row) {
    return row < length ? x[row] : table_side - 1;
  }

  LANEWISE_INLINE std::array<T, 3> edge(int i, int j) const {
    if (this->takes_best) return std::array<T, 3>{floor, floor, floor};
    const int score = i + j == 0 ? 0 : open + ((i + j - 1) * extend);
    return std::array<T, 3>{static_cast<T>(score), static_cast<T>(score + open),
                            static_cast<T>(score + open)};
  }

  template <class V>
  LANEWISE_INLINE static V unless_down(const std::array<V, 3>& west, const std::array<V, 3>& north_west,
                                       V cost) {
    return max(north_west[best] + cost, west[gap_across]);
  }

  template <class V>
  LANEWISE_INLINE std::array<V, 3> cell(const std::array<V, 3>& north, const std::array<V, 3>& west,
                                        const std::array<V, 3>& north_west, V cost) const {
    const V here = unless_down(west, north_west, cost);
    const V opened = max(here + V(open), V(floor));
    return std::array<V, 3>{max(here, north[gap_down]), max(north[gap_down] + V(extend), opened),
                            max(west[gap_across] + V(extend), opened)};
  }

  LANEWISE_INLINE Score score(Score total, int /*columns*/) const {
    if (!this->takes_best) return total;
    return total > ceiling ? Score{unknown_score} : total - floor;
  }
};

/// For the grid, where one of the two letters is the same in every lane.
template <class T>
struct AffineGrid : Affine<T> {
  static constexpr bool has_list = false;

  LANEWISE_INLINE static T row_value(const std::uint8_t* x, int length, int row, int /*channel*/) {
    return static_cast<T>(Affine<T>::letter_at(x, length, row));
  }

  template <class V>
  LANEWISE_INLINE V compare_letter(V x, int y) const {
    return look_up_bytes(this->table + ((table_side + y) * table_side), x);
  }
};

/// For a long pair on a CPU, whose local score may fit a byte.
struct AffineBytes : AffineGrid<std::int8_t> {
  static constexpr bool has_grid = false;
  static constexpr bool is_striped = true;
};

/// For lanes in which both letters differ. The channels of x are its row of the table, a lane's worth each.
template <class T>
struct AffineList : Affine<T> {
  static constexpr bool has_grid = false;
  static constexpr int letters_per_channel = sizeof(T);
  using Affine<T>::cell;

  template <class V>
  struct Cost {
    V scores;
    V letter;
  };

  LANEWISE_INLINE T row_value(const std::uint8_t* x, int length, int row, int channel) const {
    T scores;
    const int first = (Affine<T>::letter_at(x, length, row) * table_side) + (channel * letters_per_channel);
    std::memcpy(&scores, this->table + first, sizeof(T));
    return scores;
  }

  template <class V>
  LANEWISE_INLINE static Cost<V> compare(V x, V y) {
    return Cost<V>{x, y};
  }

  template <class V>
  LANEWISE_INLINE static Cost<V> add_channel(const Cost<V>& cost, V x, V y, int channel) {
    return Cost<V>{select(y < V(static_cast<T>(channel * letters_per_channel)), cost.scores, x), y};
  }

  template <class V>
  LANEWISE_INLINE std::array<V, 3> cell(const std::array<V, 3>& north, const std::array<V, 3>& west,
                                        const std::array<V, 3>& north_west, const Cost<V>& cost) const {
    return cell(north, west, north_west, own_byte(cost.scores, cost.letter));
  }
};

}  // namespace lanewise::wavefront
