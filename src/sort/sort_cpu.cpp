// Cuts a job into chunks of rows that stay in cache, and shares them out.
#include <memory>
#include <vector>

#include "sort/ranks_cpu.hpp"

namespace lanewise {
namespace LANEWISE_TARGET {
namespace {

using sorting::Row;
using sorting::Rows;
using sorting::SortRows;

/// Rows [first, end).
struct Chunk {
  Index first;
  Index end;
};

/// What one thread needs for its chunks.
template <class Bits>
class ChunkSorter {
 public:
  ChunkSorter(const Worker& worker, const SortRows<Bits>& job)
      : worker_(worker), job_(job), key_sorter_(worker), word_sorter_(worker) {}

  void sort(Chunk chunk) {
    if (job_.rows.step > 1) {
      sort_interleaved(chunk);
      return;
    }
    const Index start = job_.rows[chunk.first].first;
    const Rows rows = job_.rows.slice(chunk.first, chunk.end);
    if (job_.is_stable()) {
      if (rows.keys() > 0) sort_stably(start, rows);
    } else if (job_.medians != nullptr) {
      find_medians(chunk.first, job_.keys + start, rows);
    } else {
      key_sorter_.sort(job_.keys + start, job_.sorted + start, rows, job_.codec);
    }
  }

 private:
  template <class T>
  T* scratch(Index count) {
    return reserve<T>(*worker_.context, scratch_, count);
  }

  void sort_stably(Index start, const Rows& rows) {
    const Index size = rows.keys();
    Index* const words = job_.order != nullptr ? job_.order + start : scratch<Index>(size);
    const Ranks<Bits> ranks(worker_, word_sorter_, job_.keys + start, rows, job_.codec, words);
    if (job_.order != nullptr && rows.offsets == nullptr && rows.count > 1) {
      ranks.become_columns(size, rows.length);
      return;
    }
    worker_.for_each_run(size, [&](Index first, Index end) {
      const SortRows<Bits> job = job_;  // which the stores cannot change
      if (job.order != nullptr) {
        ranks.become_places(first, end, start - job.order_origin(start));
      } else {
        for (Index i = first; i < end; ++i) job.move_pair(start + ranks[i], start + i);
      }
    });
  }

  void find_medians(Index first_row, const Bits* keys, const Rows& rows) {
    Bits* const sorted = scratch<Bits>(rows.keys());
    if (rows.count == 1 && rows.keys() > RowSorter<Bits>::longest_in_tile &&
        job_.method == SortMethod::automatic) {
      const auto [lower, upper, last] = middle_and_last(keys, rows.keys(), job_.codec, sorted);
      job_.codec.write_median(job_.medians, first_row, lower, upper, last);
      return;
    }
    key_sorter_.sort(keys, sorted, rows, job_.codec);
    for (Index i = 0; i < rows.count; ++i) {
      const Row row = rows[i];
      job_.write_median(first_row + i, row.length, [&](Index place) { return sorted[row.first + place]; });
    }
  }

  void sort_interleaved(Chunk chunk) {
    const Index step = job_.rows.step;
    const auto length = static_cast<int>(job_.rows.length);
    for (Index row = chunk.first, count = 0; row < chunk.end; row += count) {
      count = std::min(chunk.end - row, step - (row % step));
      const Index start = job_.rows[row].first;
      if (job_.medians == nullptr) {
        key_sorter_.sort_interleaved(job_.keys + start, step, job_.sorted + start, step, count, length,
                                     job_.codec);
        continue;
      }
      constexpr Index lanes = lane_count<Bits>;
      Bits* const sorted = scratch<Bits>(lanes * length);
      step_lanes<Bits>(0, count, [&](Index first, int active) {
        key_sorter_.sort_interleaved(job_.keys + start + first, step, sorted, lanes, active, length,
                                     job_.codec);
        for (int i = 0; i < active; ++i)
          job_.write_median(row + first + i, length,
                            [&](Index place) { return sorted[(place * lanes) + i]; });
      });
    }
  }

  Worker worker_;
  SortRows<Bits> job_;
  RowSorter<Bits> key_sorter_;
  RowSorter<Index> word_sorter_;
  Buffer<std::byte> scratch_;
};

/// Long rows are chunks of their own.
std::vector<Chunk> cut(const Rows& rows, Index longest_with_others) {
  // Segments need more, to fill the lanes of every size class.
  const Index chunk_keys = rows.offsets != nullptr ? 1 << 17 : 1 << 13;
  std::vector<Chunk> chunks;
  if (rows.offsets == nullptr) {
    const auto together = round_up(ceil_div(chunk_keys, std::max<Index>(rows.length, 1)), lane_count<int>);
    const Index step = rows.length > longest_with_others ? 1 : together;
    for (Index first = 0; first < rows.count; first += step)
      chunks.push_back({first, std::min(first + step, rows.count)});
    return chunks;
  }
  for (Index row = 0, first = 0; row < rows.count; ++row) {
    const bool is_last = row + 1 == rows.count || rows.offsets[row + 1] - rows.offsets[first] >= chunk_keys ||
                         std::max(rows[row].length, rows[row + 1].length) > chunk_keys / 4;
    if (is_last) chunks.push_back({std::exchange(first, row + 1), row + 1});
  }
  return chunks;
}

/// Rows from this length on are sorted one after another by the calling thread, with the others' help.
template <class Bits>
Index least_shared_length(const Context& context, const SortRows<Bits>& job) {
  constexpr Index least_worth_sharing = Index{1} << 16;
  if (job.method == SortMethod::transposition) return least_worth_sharing;
  if (job.medians != nullptr) return sorting::longest_row + 1;
  return std::clamp(3 * job.size / (Index{2} * context.threads()), least_worth_sharing, longest_piece);
}

template <class Bits>
void execute(const Context& context, const SortRows<Bits>& job) {
  if (job.rows.offsets != nullptr) sorting::check_offsets(job.rows.offsets, job.rows.count, job.size);
  const Index least_shared = least_shared_length(context, job);
  std::vector<Chunk> chunks;
  for (const Chunk chunk : cut(job.rows, RowSorter<Bits>::longest_in_tile)) {
    if (job.rows[chunk.first].length < least_shared) {
      chunks.push_back(chunk);
    } else {
      ChunkSorter<Bits>({.context = &context, .method = job.method, .has_helpers = true}, job).sort(chunk);
    }
  }
  const Worker worker{.context = &context, .method = job.method, .has_helpers = false};
  run_tasks(context, std::ssize(chunks), job.size / 2, [&] {
    return [&chunks, sorter = std::make_shared<ChunkSorter<Bits>>(worker, job)](Index i) {
      sorter->sort(chunks[i]);
    };
  });
}

}  // namespace
}  // namespace LANEWISE_TARGET

LANEWISE_EXPORT_KERNEL(sorting::SortRows<std::int32_t>)
LANEWISE_EXPORT_KERNEL(sorting::SortRows<std::int64_t>)

}  // namespace lanewise
