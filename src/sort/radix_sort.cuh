#pragma once

#include <cub/util_type.cuh>

#include "core/memory.hpp"
#include "core/portable.hpp"

namespace lanewise::cuda {

/// What a radix sort passes its elements to and fro between.
template <class T>
struct Halves {
  Buffer<T> memory;
  cub::DoubleBuffer<T> buffer;

  Halves(const Context& context, Index size)
      : memory(context, 2 * round_up(size, 32)), buffer(memory.data(), memory.data() + (memory.size() / 2)) {}
};

/// Stably, by the low `bits` of unsigned keys of 32 or 64 bits. `places` may be null.
template <class Key>
void radix_sort(const Context& context, cub::DoubleBuffer<Key>& keys, cub::DoubleBuffer<unsigned>* places,
                unsigned size, int bits);

}  // namespace lanewise::cuda
