// Loops that run on the target being compiled, with bodies marked LANEWISE_HD:
//
//   for_each(context, count, body(i))
//   for_each_cell(context, extent, body(i0, i1, i2))
//   for_each_lane<T>(context, rows, length, body(row, i, active))       a Lane<T> at a time along each row
//   for_each_lane_with_scratch<T, Element>(context, rows, length, size, body(row, i, active,
//   Strided<Element>)) reduce_lanes<T, Total>(context, count, scratch, body(total, i, active), finish(total))
//
// A reduction's result does not depend on the number of threads. `Total` starts at Total{} and has +=; the
// body accumulates in a `Total::Partial`, which Total's += also takes. `finish` runs once, on the device.
#pragma once

#include "lanes/dispatch.hpp"
#include "lanes/lane.hpp"
#include "lanes/reduction.hpp"

#ifdef __CUDACC__
#include "lanes/launch_cuda.cuh"
#else
#include "lanes/launch_cpu.hpp"
#endif

/// In namespace lanewise: lets `run` reach this target's `execute` for a kernel.
#define LANEWISE_EXPORT_KERNEL(...)                                                         \
  template <>                                                                               \
  void run_on<Target::LANEWISE_TARGET>(const Context& context, const __VA_ARGS__& kernel) { \
    LANEWISE_TARGET::execute(context, kernel);                                              \
  }
