#include <cstdint>
#include <cub/device/device_radix_sort.cuh>

#include "core/cuda_check.cuh"
#include "sort/radix_sort.cuh"

namespace lanewise::cuda {

template <class Key>
void radix_sort(const Context& context, cub::DoubleBuffer<Key>& keys, cub::DoubleBuffer<unsigned>* places,
                unsigned size, int bits) {
  auto* const stream = static_cast<cudaStream_t>(context.stream());
  std::size_t bytes = 0;
  const auto call = [&](void* workspace) {
    gpu::check(places != nullptr
                   ? cub::DeviceRadixSort::SortPairs(workspace, bytes, keys, *places, size, 0, bits, stream)
                   : cub::DeviceRadixSort::SortKeys(workspace, bytes, keys, size, 0, bits, stream));
  };
  call(nullptr);
  call(allocate(context, static_cast<Index>(bytes)).get());
}

template void radix_sort(const Context&, cub::DoubleBuffer<std::uint32_t>&, cub::DoubleBuffer<unsigned>*,
                         unsigned, int);
template void radix_sort(const Context&, cub::DoubleBuffer<std::uint64_t>&, cub::DoubleBuffer<unsigned>*,
                         unsigned, int);

}  // namespace lanewise::cuda
