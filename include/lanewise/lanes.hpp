// For kernels of your own, with the CMake target lanewise::lanes. `lanewise::lanes::Lane<T>` is the widest
// SIMD vector that this file's compiler flags allow, and under nvcc a scalar in a CUDA thread.
#pragma once

#ifndef LANEWISE_TARGET
#ifdef __CUDACC__
#define LANEWISE_TARGET cuda
#elif defined(__aarch64__)
#define LANEWISE_TARGET neon
#elif !defined(__AVX2__) || !defined(__FMA__) || !defined(__BMI2__) || !defined(__F16C__)
#define LANEWISE_TARGET sse4
#elif defined(__AVX512VL__) && defined(__AVX512BW__) && defined(__AVX512DQ__)
#define LANEWISE_TARGET avx512
#else
#define LANEWISE_TARGET avx2
#endif
#endif

#include <initializer_list>

#include "lanes/elementary.hpp"
#include "lanes/launch.hpp"
#include "lanes/staging.hpp"
#include "lanewise/array.hpp"
#include "lanewise/error.hpp"

namespace lanewise {
namespace LANEWISE_TARGET {

#ifndef __CUDACC__
// CUDA has global functions called `any` and `all`, so code outside this namespace must qualify ours.
// These let it, and call the mask's own.
template <class T>
LANEWISE_INLINE bool any(Mask<T> mask) {
  return any(mask);
}

template <class T>
LANEWISE_INLINE bool all(Mask<T> mask) {
  return all(mask);
}
#endif

/// A context on the kind of device that this file is compiled for. Under nvcc that is the GPU that
/// `execution` names, or else the one that holds the inputs. `execution` must outlive it.
inline Context make_context(const Execution& execution, std::initializer_list<Device> inputs = {}) {
  constexpr Target target = Target::LANEWISE_TARGET;
  constexpr bool on_gpu = target == Target::cuda;
  Device device = on_gpu ? Device::cuda() : Device::cpu();
  for (const Device input : inputs) {
    if (on_gpu && input.is_cuda()) device = input;
  }
  device = execution.device.value_or(device);
  if (device.is_cuda() != on_gpu) {
    throw DeviceError("device is " + to_string(device) + ", but the function was compiled for " +
                      (on_gpu ? "a GPU; compile it as C++" : "the CPU; compile it with nvcc"));
  }
  return {execution, device, target};
}

}  // namespace LANEWISE_TARGET

namespace lanes = LANEWISE_TARGET;

}  // namespace lanewise
