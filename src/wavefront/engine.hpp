// The engine's kernels, for any rule, on the target being compiled.
#pragma once

#include "lanes/launch.hpp"

#ifdef __CUDACC__
#include "wavefront/pairs_cuda.cuh"
#include "wavefront/tiles_cuda.cuh"
#else
#include "wavefront/pairs_cpu.hpp"
#include "wavefront/tiles_cpu.hpp"
#endif

namespace lanewise::LANEWISE_TARGET {

template <class Rule>
void execute(const Context& context, const wavefront::Sweep<Rule>& job) {
  if constexpr (Rule::has_grid) sweep_grid(context, job);
  if constexpr (Rule::has_list) sweep_groups(context, job);
  if constexpr (Rule::has_list || Rule::is_striped) sweep_alone(context, job);
}

}  // namespace lanewise::LANEWISE_TARGET
