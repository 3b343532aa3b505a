// A block sorts as many rows as fit its threads' registers. Each thread runs Batcher's odd-even merge sort on
// its own keys, and rows that span threads are then merged by a bitonic network.
#pragma once

#include <cuda_pipeline_primitives.h>

#include "lanes/divisor.cuh"
#include "lanes/launch.hpp"
#include "lanewise/warp.hpp"
#include "sort/exchange.hpp"
#include "sort/kernels.hpp"
#include "sort/size_class.hpp"
#include "sort/wire.cuh"

namespace lanewise::cuda {

/// The wires in one thread, for rows that are padded to `base` times a power of two.
template <class W>
constexpr int wires_held(int base) {
  return (base == 5 && sizeof(W) > 4 ? 20 : 8 * base) / (sizeof(W) > 8 ? 2 : 1);
}

inline constexpr int most_threads = 512;

/// Rows of one size class. Slot s of a block is column s % padded of its row s / padded.
struct Batch {
  Index count;
  /// The rows' numbers, or null for all rows.
  const unsigned* numbers;
  int padded;
  int rows_per_block;
  /// Whether the rows lie one after another, and each thread can keep to one column as it moves keys.
  bool is_plain;
  /// Neighbouring threads move neighbouring keys: along a row, or across interleaved rows.
  int period;
  Divisor by_period;
  /// In bytes of shared memory, after the keys.
  int ranks_start;
  int table_start;
};

template <class Bits, bool stable, int base>
class BlockSort {
  using W = Wire<Bits, stable>;
  using Row = sorting::Row;

 public:
  static constexpr int held = wires_held<W>(base);
  static constexpr int pitch = held + 1;

  __device__ BlockSort(const sorting::SortRows<Bits>& job, const Batch& batch)
      : job_(job),
        batch_(batch),
        first_row_(Index{blockIdx.x} * batch.rows_per_block),
        rows_(static_cast<int>(min(Index{batch.rows_per_block}, batch.count - first_row_))) {}

  __device__ void run() {
    fetch_keys();
    Bits* const mine = shared_memory<Bits>() + (thread() * pitch);
#pragma unroll
    for (int j = 0; j < held; ++j) wires_[j] = to_wire(mine[j], (thread() * held) + j);

    if (base == 4 && job_.method == SortMethod::transposition) {
      sort_by_transposition();
    } else {
      sort_own<base>();
      merge_threads();
    }

#pragma unroll
    for (int j = 0; j < held; ++j) {
      if constexpr (!stable) {
        mine[j] = job_.codec.decode(static_cast<Bits>(wires_[j]));
      } else if constexpr (sizeof(Bits) == 4) {
        ranks()[(thread() * pitch) + j] = static_cast<std::uint16_t>(wires_[j].low);
      } else {
        ranks()[(thread() * pitch) + j] = static_cast<std::uint16_t>(wires_[j].slot);
      }
    }
    __syncthreads();
    if constexpr (stable) {
      write_stably();
    } else {
      write_keys();
    }
  }

 private:
  template <class T>
  static constexpr bool own_wires_are_free_of_conflicts =
      warp::bank_conflicts({.element_bytes = sizeof(T)}, [](int lane) { return lane * pitch; }).none();
  static_assert(own_wires_are_free_of_conflicts<Bits> && own_wires_are_free_of_conflicts<W>);

  /// A slot, as the thread that moves it sees it.
  template <class T>
  struct Slot {
    /// In shared memory.
    int place;
    /// In one of the job's arrays, if it is inside its row.
    T* element;
    bool is_inside;
    /// Added to a slot of the same row, it gives what the order holds for that slot.
    unsigned order_shift;
  };

  __device__ static int thread() { return static_cast<int>(threadIdx.x); }
  __device__ static int threads() { return static_cast<int>(blockDim.x); }
  __device__ static int place_of(unsigned slot) { return static_cast<int>(slot + (slot / held)); }

  __device__ std::uint16_t* ranks() const {
    return reinterpret_cast<std::uint16_t*>(shared_memory<char>() + batch_.ranks_start);
  }
  __device__ Row* table() const { return reinterpret_cast<Row*>(shared_memory<char>() + batch_.table_start); }
  __device__ Index row_number(int row) const {
    return batch_.numbers != nullptr ? batch_.numbers[first_row_ + row] : first_row_ + row;
  }

  __device__ void fill_table() const {
#pragma unroll 1
    for (int row = thread(); row < batch_.rows_per_block; row += threads())
      table()[row] = row < rows_ ? job_.rows[row_number(row)] : Row{0, 0};
    __syncthreads();
  }

  template <int unrolling, class T, class Body>
  __device__ void for_each_plain_slot(T* array, const Body& body) const {
    constexpr int plain_threads = base * warp_size;
    const auto length = static_cast<int>(job_.rows.length);
    const int row = batch_.by_period.divide(thread());
    const int column = thread() - (row * batch_.padded);
    const int end = column < length ? (rows_ * batch_.padded) - thread() : 0;
    // NOLINTNEXTLINE(misc-const-correctness): the asm writes it
    unsigned step = batch_.by_period.divide(plain_threads) * length * unsigned{sizeof(T)};
    T* first = array + ((first_row_ + row) * length) + column;
    // Knowing less of these two, the compiler makes each address in one instruction and not four.
    asm("" : "+l"(first), "+r"(step));
    __builtin_assume(__isGlobal(first));
#pragma unroll unrolling
    for (int j = 0; j < held; ++j) {
      using Byte = std::conditional_t<std::is_const_v<T>, const char, char>;
      body(Slot<T>{place_of(thread()) + (j * (plain_threads / held) * pitch),
                   reinterpret_cast<T*>(reinterpret_cast<Byte*>(first) + (std::size_t{step} * j)),
                   j * plain_threads < end, static_cast<unsigned>(column - thread() - (j * plain_threads))});
    }
  }

  template <class T, class Body>
  __device__ void for_each_listed_slot(T* array, const Body& body) const {
    if (job_.rows.step > 1) {
      for_each_listed_slot<true>(array, body);
    } else {
      for_each_listed_slot<false>(array, body);
    }
  }

  template <bool across, class T, class Body>
  __device__ void for_each_listed_slot(T* array, const Body& body) const {
    constexpr int unrolling = across ? 1 : 2;
#pragma unroll unrolling
    for (int j = 0; j < held; ++j) {
      const int turn = (j * threads()) + thread();
      const int major = batch_.by_period.divide(turn);
      const int minor = turn - (major * batch_.period);
      const int row = across ? minor : major;
      const unsigned column = across ? major : minor;
      const Row keys = table()[row];
      const auto length = static_cast<unsigned>(keys.length);
      body(
          Slot<T>{place_of(across ? (row * batch_.padded) + column : turn),
                  array + keys.first + (across ? column * job_.rows.step : column), column < length,
                  static_cast<unsigned>(keys.first - job_.order_origin(keys.first)) - (row * batch_.padded)});
    }
  }

  template <int unrolling, class T, class Body>
  __device__ void for_each_slot(T* array, const Body& body) const {
    if (batch_.is_plain) {
      for_each_plain_slot<unrolling>(array, body);
    } else {
      for_each_listed_slot(array, body);
    }
  }

  /// Shared memory takes the elements with no wait between them.
  template <class T>
  __device__ static void start_copy(const Slot<const T>& slot) {
    if (slot.is_inside) __pipeline_memcpy_async(shared_memory<T>() + slot.place, slot.element, sizeof(T));
  }

  __device__ static void await_copies() {
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();
  }

  __device__ void fetch_keys() const {
    Bits* const tile = shared_memory<Bits>();
    const Bits padding = job_.codec.decode(sorting::Codec<Bits>::last_code);
    if (batch_.is_plain) {
      for_each_plain_slot<held>(job_.keys, [&](const Slot<const Bits>& slot) {
        tile[slot.place] = slot.is_inside ? *slot.element : padding;
      });
      __syncthreads();
      return;
    }
#pragma unroll
    for (int j = 0; j < held; ++j) tile[(thread() * pitch) + j] = padding;
    fill_table();
    for_each_listed_slot(job_.keys, [](const Slot<const Bits>& slot) { start_copy(slot); });
    await_copies();
  }

  __device__ W to_wire(Bits key, unsigned slot) const {
    if constexpr (stable && sizeof(Bits) == 4) {
      return WideWire{slot, job_.codec.encode_with_ties(key)};
    } else if constexpr (stable) {
      return RankedWire{WideWire::of(job_.codec.encode_with_ties(key)), slot};
    } else if constexpr (sizeof(Bits) == 4) {
      return job_.codec.encode(key);
    } else {
      return WideWire::of(job_.codec.encode(key));
    }
  }

  /// Stops at the length of a row, where a thread holds several.
  template <int size>
  __device__ void sort_own() {
#pragma unroll
    for (int first = 0; first < held; first += size) {
      if constexpr (size == base) {
        run_network<sorting::sorter, size>(wires_.data() + first);
      } else {
        run_network<sorting::odd_even_merger, size>(wires_.data() + first);
      }
    }
    if constexpr (size < held) {
      if (size < batch_.padded) sort_own<2 * size>();
    }
  }

  /// Compares each wire with the same one, or its mirror image, in thread `thread() ^ mask`.
  template <bool mirrored>
  __device__ void exchange_with(int mask, bool is_low) {
    const int partner = thread() ^ mask;
    if (mask < warp_size) {
#pragma unroll
      for (int j = 0; j < held / 2; ++j) {
        const W front = wire_of_lane(wires_[j], partner);
        const W back = wire_of_lane(wires_[held - 1 - j], partner);
        keep(wires_[j], mirrored ? back : front, is_low);
        keep(wires_[held - 1 - j], mirrored ? front : back, is_low);
      }
      return;
    }
    W* const tile = shared_memory<W>();
    __syncthreads();
#pragma unroll
    for (int j = 0; j < held; ++j) tile[(thread() * pitch) + j] = wires_[j];
    __syncthreads();
#pragma unroll
    for (int j = 0; j < held; ++j)
      keep(wires_[j], tile[(partner * pitch) + (mirrored ? held - 1 - j : j)], is_low);
  }

  __device__ void merge_threads() {
#pragma unroll 1
    for (int half = 1; half * held < batch_.padded; half *= 2) {
      exchange_with<true>((2 * half) - 1, (thread() & half) == 0);
#pragma unroll 1
      for (int apart = half / 2; apart > 0; apart /= 2) exchange_with<false>(apart, (thread() & apart) == 0);
      run_network<sorting::bitonic_sorter, held>(wires_.data());
    }
    if (batch_.padded > held * warp_size) __syncthreads();  // other warps may still be reading the tile
  }

  /// Rows take whole threads of one warp.
  __device__ void sort_by_transposition() {
    const int last = (batch_.padded / held) - 1;
#pragma unroll 1
    for (int phase = 0; phase < batch_.padded; phase += 2) {
      run_network<sorting::two_phases, held>(wires_.data());
      const W above = wire_of_lane(wires_.front(), thread() + 1);
      const W below = wire_of_lane(wires_.back(), thread() + warp_size - 1);
      if ((thread() & last) != last) keep(wires_.back(), above, true);
      if ((thread() & last) != 0) keep(wires_.front(), below, false);
    }
  }

  __device__ void write_keys() const {
    const Bits* const tile = shared_memory<Bits>();
    if (job_.medians == nullptr) {
      for_each_slot<held>(job_.sorted, [&](const Slot<Bits>& slot) {
        if (slot.is_inside) *slot.element = tile[slot.place];
      });
      return;
    }
#pragma unroll 1
    for (int row = thread(); row < rows_; row += threads()) {
      job_.write_median(
          row_number(row), batch_.is_plain ? job_.rows.length : table()[row].length,
          [&](Index column) { return tile[place_of((row * batch_.padded) + static_cast<int>(column))]; });
    }
  }

  __device__ void write_stably() const {
    if (job_.order != nullptr) {
      for_each_slot<4>(job_.order, [&](const Slot<Index>& slot) {
        if (slot.is_inside) *slot.element = ranks()[slot.place] + slot.order_shift;
      });
      return;
    }
#pragma unroll 1
    for (int array = 0; array < 2; ++array) {
      const void* const from = array == 0 ? job_.keys : job_.values;
      void* const to = array == 0 ? job_.sorted : job_.sorted_values;
      if ((array == 0 ? sizeof(Bits) : job_.value_bytes) == 4) {
        permute(static_cast<const std::int32_t*>(from), static_cast<std::int32_t*>(to));
      } else {
        permute(static_cast<const std::int64_t*>(from), static_cast<std::int64_t*>(to));
      }
    }
  }

  template <class T>
  __device__ void permute(const T* from, T* to) const {
    for_each_slot<2>(from, [](const Slot<const T>& slot) { start_copy(slot); });
    await_copies();
    for_each_slot<2>(to, [&](const Slot<T>& slot) {
      if (slot.is_inside) *slot.element = shared_memory<T>()[place_of(ranks()[slot.place])];
    });
    __syncthreads();
  }

  const sorting::SortRows<Bits>& job_;
  const Batch& batch_;
  Index first_row_;
  int rows_;
  std::array<W, held> wires_;
};

template <class Bits, bool stable, int base>
__global__ void __launch_bounds__(most_threads, sizeof(Wire<Bits, stable>) == 4 ? 2 : 1)
    sort_blocks(const __grid_constant__ sorting::SortRows<Bits> job, const __grid_constant__ Batch batch) {
  await_previous_kernel();
  BlockSort<Bits, stable, base>(job, batch).run();
}

}  // namespace lanewise::cuda
