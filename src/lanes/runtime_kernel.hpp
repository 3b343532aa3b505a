// CUDA source that is compiled while the program runs. NVRTC is loaded on first use. Only a build with CUDA
// defines these.
#pragma once

#include <initializer_list>
#include <string>

#include "core/context.hpp"

namespace lanewise::gpu {

/// Code for a compute capability, such as 90. It needs no GPU. Products and sums round as they are written.
std::string compile_source(const std::string& source, int capability);

/// Runs the source's `extern "C" __global__ void kernel(…)`, and waits for it. A source is compiled
/// once for each device.
void run_source(const Context& context, const std::string& source, unsigned blocks, unsigned threads,
                std::initializer_list<const void*> arguments);

}  // namespace lanewise::gpu
