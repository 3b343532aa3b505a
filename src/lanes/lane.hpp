// Lane<T> is a SIMD vector on a CPU and a scalar in a CUDA thread. Both come with the same functions, in
// the namespace of the target being compiled. `active` says how many lanes, from the first, hold data.
#pragma once

#ifdef __CUDACC__
#include "lanes/lane_cuda.cuh"
#else
#include "lanes/lane_cpu.hpp"
#endif
