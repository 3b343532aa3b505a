// Groups rows by size class, and launches a sort for each.
#include <vector>

#include "sort/block_sort.cuh"

namespace lanewise {
namespace cuda {
namespace {

using sorting::LongRow;
using sorting::SortRows;

/// The last is that of rows too long for a block.
constexpr int class_count = 40;
constexpr int long_class = class_count - 1;
constexpr int rank_bytes = sizeof(std::uint16_t);

/// Which rows a block sorts, and in what size class.
struct Classifier {
  /// Shorter rows are padded to it.
  int shortest;
  int longest;
  bool takes_powers_of_two;

  [[nodiscard]] LANEWISE_INLINE int class_of(Index length) const {
    if (length > longest) return long_class;
    int size_class = sorting::size_class_of(std::max(static_cast<int>(length), shortest));
    while (takes_powers_of_two && sorting::class_base(size_class) != 4) ++size_class;
    return size_class;
  }
};

template <class W>
Classifier classifier_for(const Context& context, SortMethod method) {
  constexpr int held = wires_held<W>(4);
  if (method == SortMethod::transposition)
    return {.shortest = held, .longest = warp_size * held, .takes_powers_of_two = true};
  int shared_bytes = 0;
  gpu::check(
      cudaDeviceGetAttribute(&shared_bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, context.device().index));
  constexpr int slot_bytes = sizeof(W) + rank_bytes;
  const bool has_room = (most_threads * (held + 1) * slot_bytes) + int{sizeof(sorting::Row)} <= shared_bytes;
  return {.shortest = 1, .longest = most_threads * held / (has_room ? 1 : 2), .takes_powers_of_two = false};
}

template <class Bits, bool stable, int base>
void launch_blocks(const Context& context, const SortRows<Bits>& job, int padded, Index count,
                   const unsigned* numbers) {
  using Sort = BlockSort<Bits, stable, base>;
  const int row_threads = padded / Sort::held;
  const bool across = job.rows.step > 1;
  const bool is_plain = job.rows.offsets == nullptr && !across && padded <= base * warp_size;
  // Long interleaved rows take more threads, so that a block moves whole sectors.
  const int threads = is_plain ? base * warp_size : std::max(across && padded > 128 ? 256 : 128, row_threads);
  const int rows = threads * Sort::held / padded;
  const int period = across ? rows : padded;
  const int widest = row_threads > warp_size ? sizeof(Wire<Bits, stable>) : sizeof(Bits);
  const int ranks_start = threads * Sort::pitch * std::max(widest, job.value_bytes);
  const int table_start = ranks_start + (stable ? threads * Sort::pitch * rank_bytes : 0);
  launch<sort_blocks<Bits, stable, base>>(
      context,
      {.blocks = blocks_for(count, rows),
       .threads = static_cast<unsigned>(threads),
       .shared_bytes = table_start + (is_plain ? 0 : rows * sizeof(sorting::Row))},
      job, Batch{count, numbers, padded, rows, is_plain, period, Divisor(period), ranks_start, table_start});
}

template <class Bits, bool stable>
void sort_class(const Context& context, const SortRows<Bits>& job, int size_class, Index count,
                const unsigned* numbers) {
  const std::array launchers{launch_blocks<Bits, stable, 3>, launch_blocks<Bits, stable, 4>,
                             launch_blocks<Bits, stable, 5>};
  launchers.at(sorting::class_base(size_class) - 3)(context, job, sorting::padded_length(size_class), count,
                                                    numbers);
}

/// A count for each size class, and then of the offsets that are wrong.
using Counts = std::array<unsigned, class_count + 1>;
constexpr int segments_per_thread = 4;

/// Adds each segment to its class's counter. With `numbers`, it is also listed at the counter's old value.
__global__ void tally_segments(sorting::Rows rows, Index keys, Classifier classifier, Counts starts,
                               unsigned* counters, unsigned* numbers) {
  __shared__ Counts counts;
  await_previous_kernel();
  if (threadIdx.x < counts.size()) counts[threadIdx.x] = 0;
  __syncthreads();
  const Index first = (Index{blockIdx.x} * segments_per_thread * loop_block) + threadIdx.x;
  std::array<int, segments_per_thread> classes;
  std::array<unsigned, segments_per_thread> places;
#pragma unroll
  for (int j = 0; j < segments_per_thread; ++j) {
    const Index i = first + (Index{j} * loop_block);
    if (i >= rows.count) continue;
    const Index start = rows.offsets[i];
    const Index end = rows.offsets[i + 1];
    const bool is_wrong =
        start < 0 || end < start || (i == 0 && start != 0) || (i + 1 == rows.count && end != keys);
    classes[j] = is_wrong ? class_count : classifier.class_of(end - start);
    places[j] = atomicAdd(&counts[classes[j]], 1);
  }
  __syncthreads();
  if (threadIdx.x < counts.size() && counts[threadIdx.x] > 0)
    counts[threadIdx.x] = starts[threadIdx.x] + atomicAdd(counters + threadIdx.x, counts[threadIdx.x]);
  __syncthreads();
#pragma unroll
  for (int j = 0; j < segments_per_thread; ++j) {
    const Index i = first + (Index{j} * loop_block);
    if (numbers != nullptr && i < rows.count)
      numbers[counts[classes[j]] + places[j]] = static_cast<unsigned>(i);
  }
}

/// Short segments share sectors of memory, which each of their classes would fetch again. So they join one
/// class, as far as that wastes no more than half of it. Returns that class.
int merge_short_classes(std::vector<unsigned>& counts) {
  int merged = 0;
  Index segments = 0;
  Index slots = 0;
  for (int size_class = 0; size_class <= sorting::size_class_of(32); ++size_class) {
    segments += counts[size_class];
    slots += Index{counts[size_class]} * sorting::padded_length(size_class);
    if (counts[size_class] > 0 && segments * sorting::padded_length(size_class) <= 2 * slots)
      merged = size_class;
  }
  for (int size_class = 0; size_class < merged; ++size_class)
    counts[merged] += std::exchange(counts[size_class], 0);
  return merged;
}

/// Segments, listed class by class.
class SegmentLists {
 public:
  SegmentLists(const Context& context, const sorting::Rows& rows, Index keys, Classifier classifier) {
    const auto counters = Buffer<unsigned>::zeros(context, 2 * std::ssize(starts_));
    const LaunchShape shape{.blocks = blocks_for(rows.count, Index{segments_per_thread} * loop_block),
                            .threads = loop_block};
    launch<tally_segments>(context, shape, rows, keys, classifier, starts_, counters.data(),
                           static_cast<unsigned*>(nullptr));
    std::vector<unsigned> counts = counters.to_host(context);
    if (counts[class_count] > 0 || rows.count == 0) {
      std::vector<Index> offsets(rows.count + 1);
      copy_bytes(context, offsets.data(), rows.offsets, std::ssize(offsets) * Index{sizeof(Index)});
      context.synchronize();
      sorting::check_offsets(offsets.data(), rows.count, keys);
    }
    const int merged = merge_short_classes(counts);
    classifier.shortest = std::max(classifier.shortest, sorting::padded_length(merged));
    for (int i = 0; i < class_count; ++i) starts_.at(i + 1) = starts_.at(i) + counts[i];
    if (count(merged) == rows.count) return;
    numbers_ = {context, rows.count};
    launch<tally_segments>(context, shape, rows, keys, classifier, starts_, counters.data() + starts_.size(),
                           numbers_.data());
  }

  [[nodiscard]] Index count(int size_class) const {
    return starts_.at(size_class + 1) - starts_.at(size_class);
  }
  /// Null if they are all in one class.
  [[nodiscard]] const unsigned* numbers(int size_class) const {
    return numbers_.data() + starts_.at(size_class);
  }

 private:
  Buffer<unsigned> numbers_;
  Counts starts_{};
};

std::vector<LongRow> long_segments(const Context& context, const sorting::Rows& rows,
                                   const SegmentLists& lists) {
  if (lists.count(long_class) == 0) return {};
  const Buffer<LongRow> found(context, lists.count(long_class));
  LongRow* const to = found.data();
  const unsigned* const numbers = lists.numbers(long_class);
  for_each(context, found.size(), [=] __device__(Index i) { to[i] = LongRow{numbers[i], rows[numbers[i]]}; });
  return found.to_host(context);
}

template <class Bits, bool stable>
void sort_rows(const Context& context, const SortRows<Bits>& job) {
  const Classifier classifier = classifier_for<Wire<Bits, stable>>(context, job.method);
  sorting::SortLongRows<Bits> rest{.job = job, .rows = {}};
  if (job.rows.offsets != nullptr) {
    const SegmentLists lists(context, job.rows, job.size, classifier);
    rest.rows = long_segments(context, job.rows, lists);
    for (int size_class = 0; size_class < long_class; ++size_class) {
      if (lists.count(size_class) > 0)
        sort_class<Bits, stable>(context, job, size_class, lists.count(size_class),
                                 lists.numbers(size_class));
    }
  } else if (const int size_class = classifier.class_of(job.rows.length); size_class != long_class) {
    sort_class<Bits, stable>(context, job, size_class, job.rows.count, nullptr);
  } else {
    for (Index row = 0; row < job.rows.count; ++row) rest.rows.push_back(LongRow{row, job.rows[row]});
  }
  if (!rest.rows.empty()) run_on<Target::cuda>(context, rest);
}

template <class Bits>
void execute(const Context& context, const SortRows<Bits>& job) {
  if (job.is_stable()) {
    sort_rows<Bits, true>(context, job);
  } else {
    sort_rows<Bits, false>(context, job);
  }
}

}  // namespace
}  // namespace cuda

LANEWISE_EXPORT_KERNEL(sorting::SortRows<std::int32_t>)
LANEWISE_EXPORT_KERNEL(sorting::SortRows<std::int64_t>)

}  // namespace lanewise
