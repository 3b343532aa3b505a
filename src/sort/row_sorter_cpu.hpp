// Deals rows out to the lanes of a tile, or sorts them one at a time where that is quicker.
#pragma once

#include <vector>

#include "sort/long_row_cpu.hpp"
#include "sort/size_class.hpp"
#include "sort/tile_cpu.hpp"

namespace lanewise::LANEWISE_TARGET {

template <class Bits>
class RowSorter {
  using Codec = sorting::Codec<Bits>;
  static constexpr int lanes = lane_count<Bits>;

 public:
  /// Past this, VQSort's fewer comparisons outweigh its shuffles, and a tile outgrows the second-level cache.
  static constexpr int longest_in_tile = 8192;

  explicit RowSorter(const Worker& worker) : worker_(worker), tile_(*worker.context, worker.method) {}

  /// `sorted` may be `keys`. The rows have a step of 1.
  void sort(const Bits* keys, Bits* sorted, const sorting::Rows& rows, Codec codec) {
    const Arrays arrays{.keys = keys, .end = keys + rows.keys(), .sorted = sorted, .codec = codec};
    if (rows.offsets != nullptr) {
      sort_segments(arrays, rows);
    } else if (rows.length > longest_in_tile) {
      for (Index row = 0; row < rows.count; ++row) sort_alone(arrays, rows[row]);
    } else if (rows.length > 0) {
      sort_equal_rows(arrays, rows.keys(), static_cast<int>(rows.length));
    }
  }

  /// Of `count` neighbouring rows, whose keys are `step` apart.
  void sort_interleaved(const Bits* keys, Index step, Bits* sorted, Index sorted_step, Index count,
                        int length, Codec codec) {
    step_lanes<Bits>(0, count, [&](Index row, int active) {
      tile_.read_interleaved(keys + row, step, length, active, codec);
      tile_.sort(length);
      tile_.write_interleaved(sorted + row, sorted_step, length, active, codec);
    });
  }

 private:
  struct Arrays {
    const Bits* keys;
    const Bits* end;
    Bits* sorted;
    Codec codec;
  };

  void sort_alone(const Arrays& arrays, sorting::Row row) const {
    sort_long_row(worker_, arrays.keys + row.first, arrays.sorted + row.first, row.length, arrays.codec);
  }

  /// The first `count` strips hold `rows` rows each, of at most `length`.
  [[gnu::noinline]] void sort_strips(const Arrays& arrays, const Strips<Bits>& strips, int count, int length,
                                     int rows) {
    if (2 * count < lanes && length > 8 * lanes) {
      for (int i = 0; i < count; ++i)
        sort_alone(arrays, {.first = strips.first[i], .length = strips.length[i]});
      return;
    }
    // A CPU's own prefetching loses track of a stream for each lane.
    constexpr Index least_ahead = 4096 / sizeof(Bits);
    const Index ahead = strips.first[0] + std::max(Index{lanes} * length, least_ahead);
    tile_.read(arrays.keys, arrays.end, strips, arrays.codec, arrays.keys + ahead);
    tile_.sort(length, rows);
    tile_.write(arrays.sorted, strips, arrays.codec, arrays.sorted + ahead);
  }

  void sort_equal_rows(const Arrays& arrays, Index size, int length) {
    const int rows = std::max(1, Tile<Bits>::block / length);
    const Index strip = Index{rows} * length;
    for (Index first = 0; first < size; first += lanes * strip) {
      Strips<Bits> strips;
      for (int i = 0; i < lanes; ++i) {
        strips.first[i] = std::min(first + (i * strip), size);
        strips.length[i] = static_cast<int>(std::min(strip, size - strips.first[i]));
      }
      const bool is_full = strips.length.back() > 0;
      sort_strips(arrays, strips, is_full ? lanes : static_cast<int>(ceil_div(size - first, strip)), length,
                  rows);
    }
  }

  /// Segments wait until there is one of their size class for every lane.
  void sort_segments(const Arrays& arrays, const sorting::Rows& rows) {
    struct Queue {
      Strips<Bits> strips{};
      int count = 0;
    };
    std::array<Queue, sorting::size_class_of(longest_in_tile) + 1> queues;
    const auto flush = [&](Queue& queue) {
      sort_strips(arrays, queue.strips, queue.count, std::ranges::max(queue.strips.length), 1);
      queue = {};
    };
    for (Index i = 0; i < rows.count; ++i) {
      const sorting::Row row = rows[i];
      if (row.length > longest_in_tile) {
        sort_alone(arrays, row);
        continue;
      }
      const auto length = static_cast<int>(row.length);
      // Shorter ones cost as much to transpose, and one class for all of them keeps the branches predictable.
      Queue& queue = queues[sorting::size_class_of(std::max(length, int{lanes}))];
      queue.strips.first[queue.count] = row.first;
      queue.strips.length[queue.count] = length;
      if (++queue.count == lanes) flush(queue);
    }
    for (Queue& queue : queues) {
      if (queue.count > 0) flush(queue);
    }
  }

  Worker worker_;
  Tile<Bits> tile_;
};

}  // namespace lanewise::LANEWISE_TARGET
