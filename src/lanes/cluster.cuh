// Thread-block clusters, whose blocks write into each other's shared memory. They exist from sm_90 on.
#pragma once

#include <cstdint>

#include "lanes/complex.hpp"

namespace lanewise::cuda {

/// A barrier across the cluster, in two halves. It orders no memory, which spares it a device-wide fence.
__device__ __forceinline__ void arrive_in_cluster() {
  asm volatile("barrier.cluster.arrive.relaxed.aligned;" ::: "memory");
}

__device__ __forceinline__ void await_cluster() {
  asm volatile("barrier.cluster.wait.aligned;" ::: "memory");
}

/// Both arguments are multiples of 16.
__device__ __forceinline__ void prefetch_to_l2(const void* global, int bytes) {
  asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(global), "r"(bytes));
}

/// Tells the cache to let go of the value first.
__device__ __forceinline__ void store_streaming(Cfloat* global, Cfloat value) {
  asm volatile("st.global.cs.v2.f32 [%0], {%1, %2};" ::"l"(global), "f"(value.re), "f"(value.im) : "memory");
}

/// Counts the bytes that other blocks send to this one. It lies in shared memory, and is used once.
class Inbox {
 public:
  /// One thread calls this, and a cluster barrier separates it from the first `send`.
  __device__ void open() {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(address_of(this)) : "memory");
    asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
  }

  /// One thread calls this, after a barrier that follows `open`.
  __device__ void expect(int bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(address_of(this)), "r"(bytes)
                 : "memory");
  }

  /// Writes to the place in `block`'s shared memory that `to` has in this block's.
  __device__ void send(int block, Cfloat* to, Cfloat value) const {
    asm volatile("st.async.shared::cluster.mbarrier::complete_tx::bytes.v2.f32 [%0], {%1, %2}, [%3];" ::"r"(
                     address_in(block, to)),
                 "f"(value.re), "f"(value.im), "r"(address_in(block, this))
                 : "memory");
  }

  __device__ void await() const {
    // NOLINTNEXTLINE(bugprone-infinite-loop): the instruction sets `full`
    for (std::uint32_t full = 0; full == 0;) {
      asm volatile(
          "{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], 0; selp.u32 %0, 1, 0, p; }"
          : "=r"(full)
          : "r"(address_of(this))
          : "memory");
    }
  }

 private:
  __device__ static std::uint32_t address_of(const void* shared) {
    return static_cast<std::uint32_t>(__cvta_generic_to_shared(shared));
  }

  __device__ static std::uint32_t address_in(int block, const void* shared) {
    std::uint32_t address = 0;
    asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(address) : "r"(address_of(shared)), "r"(block));
    return address;
  }

  [[maybe_unused]] std::uint64_t state_;
};

}  // namespace lanewise::cuda
