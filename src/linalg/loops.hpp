// More loops in the manner of lanes/launch.hpp.
//
//   for_each_task(context, count, steps, body(i))      for items that are much work; `steps` is that of all
//   reduce_promptly                                    as `reduce_lanes`, with every thread that a GPU has
#pragma once

#include "lanes/launch.hpp"

namespace lanewise::LANEWISE_TARGET {

#ifdef __CUDACC__

template <class Body>
void for_each_task(const Context& context, Index count, Index /*steps*/, const Body& body) {
  for_each(context, count, body);
}

template <class T, class Total, class Body, class Finish>
void reduce_promptly(const Context& context, Index count, ReductionScratch* scratch, const Body& body,
                     const Finish& finish) {
  struct Room {
    int device = -1;
    Index blocks = 0;
  };
  thread_local Room room;
  if (const int device = context.device().index; room.device != device) {
    int processors = 0;
    int blocks_each = 0;
    gpu::check(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, device));
    gpu::check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks_each, reduce_kernel<Total, Body, Finish>,
                                                             loop_block, 0));
    room = {.device = device,
            .blocks = std::min<Index>(Index{processors} * blocks_each, ReductionScratch::max_pieces)};
  }
  // Every block takes as many rounds as the others, so that none runs on alone.
  const Index needed = std::max<Index>(blocks_for(count, loop_block), 1);
  const unsigned blocks = blocks_for(needed, ceil_div(needed, room.blocks));
  launch<reduce_kernel<Total, Body, Finish>>(context, {.blocks = blocks, .threads = loop_block}, count,
                                             scratch, body, finish);
}

#else

template <class Body>
void for_each_task(const Context& context, Index count, Index steps, const Body& body) {
  in_parallel(context, steps, [&] {
    const Body local = body;
#pragma omp for schedule(guided) nowait
    for (Index i = 0; i < count; ++i) local(i);
  });
}

template <class T, class Total, class Body, class Finish>
void reduce_promptly(const Context& context, Index count, ReductionScratch* scratch, const Body& body,
                     const Finish& finish) {
  reduce_lanes<T, Total>(context, count, scratch, body, finish);
}

#endif

}  // namespace lanewise::LANEWISE_TARGET

/// `LANEWISE_EXPORT_KERNEL` for real and complex numbers of both precisions.
// NOLINTBEGIN(bugprone-macro-parentheses): it is a template's name
#define LANEWISE_EXPORT_FOR_ELEMENTS(Kernel)     \
  LANEWISE_EXPORT_KERNEL(Kernel<float>)          \
  LANEWISE_EXPORT_KERNEL(Kernel<double>)         \
  LANEWISE_EXPORT_KERNEL(Kernel<Complex<float>>) \
  LANEWISE_EXPORT_KERNEL(Kernel<Complex<double>>)
// NOLINTEND(bugprone-macro-parentheses)
