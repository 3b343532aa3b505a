// How plain C++ calls a kernel. A kernel is a struct of its arguments. Sources compiled for each target
// define `execute` for it, and name it in LANEWISE_EXPORT_KERNEL (lanes/launch.hpp).
#pragma once

#include <array>

#include "core/context.hpp"

namespace lanewise {

/// Three lengths or indices, slowest axis first. Fewer dimensions have leading lengths of 1.
using Extent = std::array<Index, 3>;

constexpr Index volume(const Extent& extent) {
  return extent[0] * extent[1] * extent[2];
}

/// The bytes in one vector of a target. A CUDA lane is a scalar.
constexpr int vector_bytes(Target target) {
  if (target == Target::avx512) return 64;
  return target == Target::avx2 ? 32 : 16;
}

template <Target target, class Kernel>
void run_on(const Context& context, const Kernel& kernel);

/// Runs a kernel that exists for the CPU alone.
template <class Kernel>
void run_on_cpu(const Context& context, const Kernel& kernel) {
#ifdef LANEWISE_ONLY_TARGET
  run_on<Target::LANEWISE_ONLY_TARGET>(context, kernel);
#else
  if (context.target() == Target::avx512) {
    run_on<Target::avx512>(context, kernel);
  } else if (context.target() == Target::avx2) {
    run_on<Target::avx2>(context, kernel);
  } else {
    run_on<Target::sse4>(context, kernel);
  }
#endif
}

/// Runs a kernel on the context's target. On a GPU it is only queued.
template <class Kernel>
void run(const Context& context, const Kernel& kernel) {
#if LANEWISE_WITH_CUDA
  if (context.on_gpu()) {
    run_on<Target::cuda>(context, kernel);
    return;
  }
#endif
  run_on_cpu(context, kernel);
}

}  // namespace lanewise
