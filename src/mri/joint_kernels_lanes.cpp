#include "mri/joint_kernels.hpp"

#include "lanes/launch.hpp"

namespace lanewise {
namespace LANEWISE_TARGET {
namespace {

using Value = Complex<Lane<float>>;

void execute(const Context& context, const mri::MultiplyFactors& job) {
  for_each_lane<float>(context, job.count, job.pixels, [=] LANEWISE_HD(Index coil, Index i, int active) {
    const Index at = (coil * job.pixels) + i;
    Value value = load(job.image + i, active) * load(job.coils + at, active);
    if (job.other_image != nullptr)
      value += load(job.other_image + i, active) * load(job.other_coils + at, active);
    store(job.out + at, value, active);
  });
}

void execute(const Context& context, const mri::SplitIntoFactors& job) {
  for_each_lane<float>(context, 1, job.pixels, [=] LANEWISE_HD(Index /*row*/, Index i, int active) {
    const Value image = load(job.image + i, active);
    Value sum{0.0F, 0.0F};
    for (Index at = i; at < job.count * job.pixels; at += job.pixels) {
      const Value value = load(job.values + at, active);
      sum += times_conj(value, load(job.coils + at, active));
      store(job.values + at, times_conj(value, image), active);
    }
    store(job.image_out + i, sum, active);
  });
}

void execute(const Context& context, const mri::BlendValues& job) {
  for_each_lane<float>(context, 1, job.length, [=] LANEWISE_HD(Index /*row*/, Index i, int active) {
    store(job.y + i, (load(job.x + i, active) * job.a) + (load(job.y + i, active) * job.b), active);
  });
}

}  // namespace
}  // namespace LANEWISE_TARGET

LANEWISE_EXPORT_KERNEL(mri::MultiplyFactors)
LANEWISE_EXPORT_KERNEL(mri::SplitIntoFactors)
LANEWISE_EXPORT_KERNEL(mri::BlendValues)

}  // namespace lanewise
