#include "mri/coils.hpp"

#include "lanes/dispatch.hpp"

namespace lanewise::mri {

float find_largest(const Context& context, const Cfloat* values, Index count) {
  const auto scratch = ReductionScratch::make(context);
  const Buffer<float> found(context, 1);
  run(context,
      FindLargest{.values = values, .count = count, .scratch = scratch.data(), .largest = found.data()});
  return found.to_host(context)[0];
}

Norms measure(const Context& context, MeasureNorms job) {
  const auto scratch = ReductionScratch::make(context);
  const Buffer<Norms> norms(context, 1);
  job.scratch = scratch.data();
  job.norms = norms.data();
  run(context, job);
  return norms.to_host(context)[0];
}

}  // namespace lanewise::mri
