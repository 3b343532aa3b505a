// Sorts a row in each lane. Wire i of a tile holds the code of key i of every row.
#pragma once

#include <bit>

#include "core/workspace.hpp"
#include "lanes/shuffle_cpu.hpp"
#include "sort/codec_cpu.hpp"
#include "sort/exchange.hpp"
#include "sort/kernels.hpp"

namespace lanewise::LANEWISE_TARGET {

/// A run of keys for each lane: one row, or several short ones.
template <class Bits>
struct Strips {
  std::array<Index, lane_count<Bits>> first;
  std::array<int, lane_count<Bits>> length;
};

template <class Bits>
class Tile {
  using Wire = Lane<Bits>;
  using Codec = sorting::Codec<Bits>;
  using Real = typename Codec::Real;
  static constexpr int lanes = lane_count<Bits>;

 public:
  /// The wires that fit in registers.
  static constexpr int block = 16;

  Tile(const Context& context, SortMethod method) : context_(&context), method_(method) {}

  /// Memory up to `end` may be read. Wires past a strip's end hold the last code. As much memory as it reads
  /// is prefetched from `ahead` on, and likewise by `write`.
  void read(const Bits* keys, const Bits* end, const Strips<Bits>& strips, Codec codec, const Bits* ahead) {
    const auto [shortest, longest] = std::ranges::minmax(strips.length);
    prepare(longest);
    const Wire padding = codec.decode(Codec::last_code);
    for (int column = 0; column < longest; column += lanes) {
      prefetch_square(ahead + (column * lanes));
      Square square;
      if (column + lanes <= shortest) {
        LANEWISE_UNROLL
        for (int i = 0; i < lanes; ++i) square[i] = as<Real>(load(keys + strips.first[i] + column));
      } else {
        LANEWISE_UNROLL
        for (int i = 0; i < lanes; ++i)
          square[i] =
              as<Real>(load_padded(keys + strips.first[i] + column, end, strips.length[i] - column, padding));
      }
      transpose(square);
      Wire* const wires = at(column);
      LANEWISE_UNROLL
      for (int i = 0; i < lanes; ++i) wires[i] = encode(codec, as<Bits>(square[i]));
    }
  }

  void write(Bits* keys, const Strips<Bits>& strips, Codec codec, const Bits* ahead) const {
    const auto [shortest, longest] = std::ranges::minmax(strips.length);
    for (int column = 0; column < longest; column += lanes) {
      prefetch_square(ahead + (column * lanes));
      Square square;
      const Wire* const wires = at(column);
      LANEWISE_UNROLL
      for (int i = 0; i < lanes; ++i) square[i] = as<Real>(decode(codec, wires[i]));
      transpose(square);
      if (column + lanes <= shortest) {
        LANEWISE_UNROLL
        for (int i = 0; i < lanes; ++i) store(keys + strips.first[i] + column, as<Bits>(square[i]));
      } else {
        LANEWISE_UNROLL
        for (int i = 0; i < lanes; ++i)
          store_first(keys + strips.first[i] + column, as<Bits>(square[i]), strips.length[i] - column);
      }
    }
  }

  /// Of `active` neighbouring rows, whose keys are `step` apart.
  void read_interleaved(const Bits* keys, Index step, int length, int active, Codec codec) {
    prepare(length);
    for (int i = 0; i < length; ++i) {
      __builtin_prefetch(keys + (i * step) + (2 * lanes));
      *at(i) = encode(codec, load(keys + (i * step), active));
    }
  }

  void write_interleaved(Bits* keys, Index step, int length, int active, Codec codec) const {
    for (int i = 0; i < length; ++i) {
      __builtin_prefetch(keys + (i * step) + (2 * lanes));
      store(keys + (i * step), decode(codec, *at(i)), active);
    }
  }

  /// Each strip holds `rows` rows, which together fit a block if there are several.
  void sort(int length, int rows = 1) {
    if (method_ == SortMethod::transposition) {
      for (int row = 0; row < rows; ++row) sort_by_transposition(row * length, length);
    } else if (length <= block) {
      sort_short(wires_, length, rows);
    } else {
      sort_range(0, static_cast<int>(std::bit_ceil<unsigned>(length)), length);
    }
  }

 private:
  /// Shuffles take floating-point lanes.
  using Square = std::array<Lane<Real>, lanes>;

  template <class To, class From>
  LANEWISE_INLINE static Lane<To> as(Lane<From> value) {
    return hn::BitCast(Tag<To>{}, value.raw);
  }

  LANEWISE_INLINE static void prefetch_square(const Bits* keys) {
    constexpr int line = 64 / sizeof(Bits);
    LANEWISE_UNROLL
    for (int i = 0; i < lanes * lanes; i += line) __builtin_prefetch(keys + i);
  }

  LANEWISE_INLINE static Wire load_padded(const Bits* keys, const Bits* end, int count, Wire padding) {
    const auto inside = first_lanes<Bits>(std::clamp(count, 0, int{lanes}));
    if constexpr (Target::LANEWISE_TARGET == Target::avx512) {
      return select(inside, Wire(hn::MaskedLoad(inside.raw, Tag<Bits>{}, keys)), padding);
    } else {
      return select(inside, end - keys >= lanes ? load(keys) : load_last(keys, count), padding);
    }
  }

  [[gnu::noinline]] static Wire load_last(const Bits* keys, int count) { return load(keys, count); }

  LANEWISE_INLINE static void store_first(Bits* keys, Wire value, int count) {
    if constexpr (Target::LANEWISE_TARGET == Target::avx512) {
      hn::BlendedStore(value.raw, first_lanes<Bits>(std::clamp(count, 0, int{lanes})).raw, Tag<Bits>{}, keys);
    } else {
      store(keys, value, count);
    }
  }

  /// A spare wire after each block keeps wires that are a power of two apart out of one set of the cache.
  static constexpr int spread(unsigned wire) { return static_cast<int>(wire + (wire / block)); }
  [[nodiscard]] Wire* at(int wire) const { return wires_ + spread(wire); }

  /// Makes room, and pads to a power of two. Sorting leaves padding as it is, so it lasts.
  void prepare(int length) {
    const auto size = static_cast<int>(std::bit_ceil<unsigned>(std::max(length, int{block})));
    if (size > size_) {
      wires_ = reserve<Wire>(*context_, memory_, spread(size));
      size_ = used_ = size;
    }
    for (int i = length; i < used_; ++i) *at(i) = Codec::last_code;
    used_ = length;
  }

  /// On wires `step` apart in two halves, which start at `lower` and `upper`.
  template <sorting::Network (*make)(int), int size>
  LANEWISE_INLINE static void run_at(Wire* lower, Wire* upper, Index step) {
    const auto place = [&](int i) {
      return i < size / 2 ? lower + (i * step) : upper + ((i - (size / 2)) * step);
    };
    std::array<Wire, size> held;
    LANEWISE_UNROLL
    for (int i = 0; i < size; ++i) held[i] = *place(i);
    run_network<make, size>(held.data());
    LANEWISE_UNROLL
    for (int i = 0; i < size; ++i) *place(i) = held[i];
  }

  [[gnu::noinline]] static void sort_short(Wire* wires, int length, int rows) {
    with_constant<2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16>(length, [&](auto size) {
      for (Wire* row = wires; row != wires + (rows * size); row += size)
        run_at<sorting::sorter, size>(row, row + (size / 2), 1);
    });
  }

  /// Sorts the `size` wires from `first`, depth first so that they stay in cache. Those from `end` are
  /// padding.
  void sort_range(int first, int size, int end) {
    if (size == block) {
      sort_short(at(first), std::min(end - first, int{block}), 1);
      return;
    }
    const int half = size / 2;
    sort_range(first, half, end);
    if (first + half >= end) return;
    sort_range(first + half, half, end);

    // Each pass does up to four stages of the merge. The first takes the odd ones.
    const int stages = ((std::countr_zero<unsigned>(size) - 1) % 4) + 1;
    const int span = size >> stages;
    with_constant<2, 4, 8, 16>(1 << stages, [&](auto radix) {
      for (int i = 0; i < span; ++i)
        run_at<sorting::bitonic_merger, radix>(at(first + i), at(first + half + span - 1 - i), spread(span));
    });
    sort_bitonic(first, std::min(first + size, end), span);
  }

  /// Sorts each bitonic run of `size` wires that starts in [first, end). `size` is a power of `block`.
  void sort_bitonic(int first, int end, int size) {
    const int span = size / block;
    for (; first < end; first += size) {
      if (span == 1) {
        run_at<sorting::bitonic_sorter, block>(at(first), at(first) + (block / 2), 1);
        continue;
      }
      for (int i = first; i < first + span; ++i)
        run_at<sorting::bitonic_sorter, block>(at(i), at(i + (size / 2)), spread(span));
      sort_bitonic(first, std::min(first + size, end), span);
    }
  }

  void sort_by_transposition(int first, int length) {
    for (int phase = 0; phase < length; ++phase) {
      for (int i = first + (phase % 2); i + 1 < first + length; i += 2) compare_exchange(*at(i), *at(i + 1));
    }
  }

  const Context* context_;
  SortMethod method_;
  Buffer<std::byte> memory_;
  Wire* wires_ = nullptr;
  int size_ = 0;
  /// Wires from here on are padding.
  int used_ = 0;
};

}  // namespace lanewise::LANEWISE_TARGET
