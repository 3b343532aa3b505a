#include <iterator>

#include "core/cuda_check.cuh"
#include "core/own_gpu.hpp"

namespace lanewise::gpu {

std::string identity(int device) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, device));
  return {std::begin(properties.uuid.bytes), std::end(properties.uuid.bytes)};
}

}  // namespace lanewise::gpu
