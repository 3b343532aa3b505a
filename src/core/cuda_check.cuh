#pragma once

#include <cuda_runtime.h>

#include <string>

#include "lanewise/error.hpp"

namespace lanewise::gpu {

inline void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // or the next call would report it again
  throw DeviceError(std::string("CUDA failed: ") + cudaGetErrorString(status));
}

}  // namespace lanewise::gpu
