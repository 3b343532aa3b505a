#pragma once

namespace lanewise::cuda {

/// Asks for the 32-byte sector at `address`.
__device__ __forceinline__ void prefetch(const void* address) {
  asm volatile("prefetch.global.L1 [%0];" ::"l"(address));
}

/// The block asks for a table, which may be null. A short kernel otherwise waits for each table in turn.
template <class T>
__device__ __forceinline__ void prefetch_table(const T* table, int count) {
  constexpr unsigned sector = 32;
  if (table == nullptr) return;
  for (unsigned at = threadIdx.x * sector; at < count * sizeof(T); at += blockDim.x * sector) {
    prefetch(reinterpret_cast<const char*>(table) + at);
  }
}

}  // namespace lanewise::cuda
