// Runs a job's phase on every pack of its wave.
#pragma once

#include "lanes/launch.hpp"
#include "orbits/inspect.hpp"

namespace lanewise::LANEWISE_TARGET::orbit {

template <class System>
struct RunBurst {
  LANEWISE_INLINE static void run(const Job& job, Index first) { Burst<System>(job, first).run(); }
};

template <class System>
struct RunInspection {
  LANEWISE_INLINE static void run(const Job& job, Index first) {
    Inspection<System> inspection(job, first);
    if (job.phase == Job::Phase::start) {
      inspection.start();
    } else {
      inspection.serve();
    }
  }
};

#ifdef __CUDACC__

inline constexpr int pack_block = 64;

/// Four blocks on a multiprocessor leave each thread all 255 registers, and are enough to keep it busy.
template <class Work>
__global__ void __launch_bounds__(pack_block, 4) pack_kernel(const __grid_constant__ Job job) {
  await_previous_kernel();
  const Index first = (Index{blockIdx.x} * pack_block) + threadIdx.x;
  if (first < job.count) Work::run(job, first);
}

template <class Work>
void for_each_pack(const Context& context, const Job& job) {
  launch<pack_kernel<Work>>(context, {.blocks = blocks_for(job.count, pack_block), .threads = pack_block},
                            job);
}

/// A GPU reserves local memory for every thread that it could hold, so few planets get a smaller capacity.
template <template <class, class> class Family, bool unrolls_variations>
void run_phase(const Context& context, const Job& job) {
  const auto run_with = [&]<int capacity>() {
    constexpr bool few = capacity == most_unrolled;
    if (job.phase != Job::Phase::burst) {
      for_each_pack<RunInspection<Family<Number, Variable<capacity, false>>>>(context, job);
    } else if (job.plan.megno) {
      for_each_pack<RunBurst<Family<Dual, Variable<capacity, few && unrolls_variations>>>>(context, job);
    } else {
      for_each_pack<RunBurst<Family<Number, Variable<capacity, few>>>>(context, job);
    }
  };
  if (job.planets <= most_unrolled) {
    run_with.template operator()<most_unrolled>();
  } else {
    run_with.template operator()<max_planets>();
  }
}

#else

template <class Work>
LANEWISE_OUTLINED void run_pack(const Job& job, Index first) {
  Work::run(job, first);
}

template <class Work>
void for_each_pack(const Context& context, const Job& job) {
  in_parallel(context, job.threaded && job.count > lanes ? job.count * steps_per_thread : 0, [&] {
#pragma omp for schedule(dynamic) nowait
    for (Index first = 0; first < job.count; first += lanes) run_pack<Work>(job, first);
  });
}

template <template <class, class> class Family, bool unrolls_variations>
void run_phase(const Context& context, const Job& job) {
  using Plain = Family<Number, Variable<max_planets, true>>;
  if (job.phase != Job::Phase::burst) {
    for_each_pack<RunInspection<Plain>>(context, job);
  } else if (job.plan.megno) {
    for_each_pack<RunBurst<Family<Dual, Variable<max_planets, unrolls_variations>>>>(context, job);
  } else {
    for_each_pack<RunBurst<Plain>>(context, job);
  }
}

#endif

}  // namespace lanewise::LANEWISE_TARGET::orbit
