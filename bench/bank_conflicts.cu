// Makes accesses to shared memory, one to a kernel, and prints the conflicts that the warp model expects. Run
// under Nsight Compute, each launch's counter should be the same:
//
//   ncu --metrics l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_ld.sum lanewise_bench_banks
#include <array>
#include <cstdio>
#include <random>

#include "core/cuda_check.cuh"
#include "lanewise/warp.hpp"

namespace {

namespace warp = lanewise::warp;
using Pattern = std::array<int, 32>;
constexpr int tile_elements = 2048;

template <class T>
__global__ void read_once(Pattern elements, T* results) {
  __shared__ std::array<T, tile_elements> tile;
  for (unsigned i = threadIdx.x; i < tile_elements; i += blockDim.x) tile[i] = results[i];
  __syncthreads();
  if (const int element = elements[threadIdx.x]; element >= 0) results[threadIdx.x] = tile[element];
}

template <class T, class ElementOf>
void measure(const char* name, ElementOf element_of, void* results) {
  Pattern elements;
  for (int lane = 0; int& element : elements) element = element_of(lane++);
  read_once<<<1, elements.size()>>>(elements, static_cast<T*>(results));
  lanewise::gpu::check(cudaDeviceSynchronize());
  const warp::BankConflicts expected =
      warp::bank_conflicts({.element_bytes = sizeof(T)}, [&](int lane) { return elements.at(lane); });
  std::printf("%zu bytes, %s: passes %ld, conflicts %ld\n", sizeof(T), name, expected.passes,
              expected.count());
}

template <class T>
void measure_all(void* results) {
  std::minstd_rand random;
  measure<T>("a row", [](int lane) { return lane; }, results);
  measure<T>("stride 2", [](int lane) { return 2 * lane; }, results);
  measure<T>("stride 12", [](int lane) { return 12 * lane; }, results);
  measure<T>("a column of 32", [](int lane) { return 32 * lane; }, results);
  measure<T>("a column of 33", [](int lane) { return 33 * lane; }, results);
  measure<T>("an anti-diagonal of 25", [](int lane) { return lane < 25 ? 24 * (lane + 1) : -1; }, results);
  measure<T>("at random", [&](int /*lane*/) { return static_cast<int>(random() % tile_elements); }, results);
  measure<T>("a broadcast", [](int /*lane*/) { return 5; }, results);
}

}  // namespace

int main() try {
  void* results = nullptr;
  lanewise::gpu::check(cudaMalloc(&results, tile_elements * sizeof(float4)));
  measure_all<short>(results);
  measure_all<float>(results);
  measure_all<double>(results);
  measure_all<float4>(results);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
