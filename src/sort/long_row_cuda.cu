// Rows too long for a block go to CUB's radix sort. Several are sorted as one array, and then stably by row.
#include <bit>
#include <vector>

#include "lanes/launch.hpp"
#include "sort/kernels.hpp"
#include "sort/radix_sort.cuh"

namespace lanewise {
namespace cuda {
namespace {

using sorting::LongRow;
using sorting::SortRows;

/// Rows that are packed one after another, few enough for one pass of the radix sort to part them again.
struct Pack {
  static constexpr int most_rows = 256;
  int count;
  unsigned size;
  const LongRow* rows;
  const unsigned* starts;
  /// That of every row, if they also follow one another from `first`; or else 0.
  unsigned length;
  Index first;

  [[nodiscard]] __device__ int row_of(Index place) const {
    if (count == 1) return 0;
    if (length > 0) return static_cast<int>(static_cast<unsigned>(place) / length);
    int row = 0;
    for (int step = most_rows / 2; step > 0; step /= 2) {
      if (row + step < count && Index{starts[row + step]} <= place) row += step;
    }
    return row;
  }
  /// Where a place of `row` lies in the job's arrays.
  [[nodiscard]] __device__ Index index(int row, Index place) const {
    return length > 0 ? first + place : rows[row].keys.first + place - starts[row];
  }
};

/// One launch for each phase, on keys in device memory. Swapping only neighbours, it is stable.
template <class Key>
void sort_by_transposition(const Context& context, Pack pack, Index longest, Key* codes, unsigned* places) {
  constexpr Index phases_between_reports = 1024;
  for (Index phase = 0; phase < longest; ++phase) {
    const Index parity = phase % 2;
    for_each(context, (pack.size - parity) / 2, [=] __device__(Index pair) {
      const Index i = (2 * pair) + parity;
      if (codes[i] <= codes[i + 1] || pack.starts[pack.row_of(i + 1)] == i + 1) return;
      ::cuda::std::swap(codes[i], codes[i + 1]);
      if (places != nullptr) ::cuda::std::swap(places[i], places[i + 1]);
    });
    if ((phase + 1) % phases_between_reports != 0) continue;
    context.synchronize();
    context.report("sorting", phase + 1, longest);
  }
}

/// Stably. It overwrites `scratch`.
void sort_by_row(const Context& context, Pack pack, cub::DoubleBuffer<unsigned> scratch,
                 cub::DoubleBuffer<unsigned>& places) {
  unsigned* const rows = scratch.Current();
  const unsigned* const from = places.Current();
  for_each(context, pack.size, [=] __device__(Index i) { rows[i] = pack.row_of(from[i]); });
  radix_sort(context, scratch, &places, pack.size, std::bit_width<unsigned>(pack.count - 1));
}

template <class Bits>
void sort_pack(const Context& context, const SortRows<Bits>& job, Pack pack, Index longest) {
  // CUB takes unsigned keys, since the sort by row needs those in any case.
  using Key = std::make_unsigned_t<Bits>;
  constexpr Key sign = Key{1} << ((8 * sizeof(Key)) - 1);
  const bool needs_places = job.is_stable() || pack.count > 1;
  Halves<Key> codes(context, pack.size);
  Halves<unsigned> places(context, needs_places ? pack.size : 1);
  Key* const given_codes = codes.buffer.Current();
  unsigned* const given_places = needs_places ? places.buffer.Current() : nullptr;
  for_each(context, pack.size, [=] __device__(Index i) {
    const Bits key = job.keys[pack.index(pack.row_of(i), i)];
    given_codes[i] = (job.is_stable() ? job.codec.encode_with_ties(key) : job.codec.encode(key)) ^ sign;
    if (given_places != nullptr) given_places[i] = static_cast<unsigned>(i);
  });

  const bool by_radix = job.method == SortMethod::automatic;
  if (by_radix) {
    radix_sort(context, codes.buffer, needs_places ? &places.buffer : nullptr, pack.size, 8 * sizeof(Key));
  } else {
    sort_by_transposition(context, pack, longest, given_codes, given_places);
  }
  if (by_radix && pack.count > 1) {
    sort_by_row(context, pack,
                {reinterpret_cast<unsigned*>(codes.buffer.Current()),
                 reinterpret_cast<unsigned*>(codes.buffer.Alternate())},
                places.buffer);
  }

  const Key* const sorted_codes = codes.buffer.Current();
  const unsigned* const order = needs_places ? places.buffer.Current() : nullptr;
  if (job.medians != nullptr) {
    for_each(context, pack.count, [=] __device__(Index row) {
      job.write_median(pack.rows[row].number, pack.rows[row].keys.length, [&](Index i) {
        return order != nullptr ? job.keys[pack.index(static_cast<int>(row), order[pack.starts[row] + i])]
                                : job.codec.decode(sorted_codes[i] ^ sign);
      });
    });
    return;
  }
  if (job.sorted == job.keys && order != nullptr) {
    // Keys that are sorted in place are all read before any is written.
    Key* const gathered = codes.buffer.Current();
    for_each(context, pack.size, [=] __device__(Index i) {
      gathered[i] = job.codec.encode(job.keys[pack.index(pack.row_of(i), order[i])]) ^ sign;
    });
  }
  for_each(context, pack.size, [=] __device__(Index i) {
    const int row = pack.row_of(i);
    const Index to = pack.index(row, i);
    if (order == nullptr || job.sorted == job.keys) {
      job.sorted[to] = job.codec.decode(sorted_codes[i] ^ sign);
      return;
    }
    const Index from = pack.index(row, order[i]);
    if (job.order != nullptr) {
      job.order[to] = from - job.order_origin(pack.rows[row].keys.first);
    } else if (job.values != nullptr) {
      job.move_pair(from, to);
    } else {
      job.sorted[to] = job.keys[from];
    }
  });
}

template <class Bits>
void execute(const Context& context, const sorting::SortLongRows<Bits>& request) {
  // One such row fills the GPU, and alone it needs no sort by row.
  constexpr Index least_alone = Index{1} << 21;
  constexpr Index most_packed = Index{1} << 26;
  const std::vector<LongRow>& rows = request.rows;
  std::vector<unsigned> starts(rows.size());
  for (std::size_t i = 1, packed = 1; i < rows.size(); ++i, ++packed) {
    const Index start = starts[i - 1] + rows[i - 1].keys.length;
    if (packed == Pack::most_rows || start >= most_packed ||
        std::max(rows[i - 1].keys.length, rows[i].keys.length) >= least_alone) {
      packed = 0;
    } else {
      starts[i] = static_cast<unsigned>(start);
    }
  }
  const Buffer<LongRow> device_rows(context, rows);
  const Buffer<unsigned> device_starts(context, starts);
  for (std::size_t first = 0, end = 0; first < rows.size(); first = end) {
    Index longest = 0;
    while (end < rows.size() && (end == first || starts[end] > 0))
      longest = std::max(longest, rows[end++].keys.length);
    const Pack pack{.count = static_cast<int>(end - first),
                    .size = static_cast<unsigned>(starts[end - 1] + rows[end - 1].keys.length),
                    .rows = device_rows.data() + first,
                    .starts = device_starts.data() + first,
                    .length = static_cast<unsigned>(request.job.rows.length),
                    .first = rows[first].keys.first};
    sort_pack(context, request.job, pack, longest);
    context.report("sorting", static_cast<Index>(end), std::ssize(rows));
  }
}

}  // namespace
}  // namespace cuda

LANEWISE_EXPORT_KERNEL(sorting::SortLongRows<std::int32_t>)
LANEWISE_EXPORT_KERNEL(sorting::SortLongRows<std::int64_t>)

}  // namespace lanewise
