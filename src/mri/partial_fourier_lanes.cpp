#include "mri/partial_fourier.hpp"

#include "lanes/launch.hpp"

namespace lanewise {
namespace LANEWISE_TARGET {
namespace {

using Real = Lane<float>;
using Value = Complex<Real>;

void execute(const Context& context, const mri::BlendSpectra& job) {
  for_each_lane<float>(
      context, job.extent[0] * job.extent[1], job.extent[2], [=] LANEWISE_HD(Index row, Index i, int active) {
        const Index at = (row * job.extent[2]) + i;
        const float of_row = job.weights[0][row / job.extent[1]] * job.weights[1][row % job.extent[1]];
        const Real weight = load(job.weights[2] + i, active) * of_row;
        Value blend = load(job.measured + at, active) * weight;
        if (job.estimate != nullptr) blend += load(job.estimate + at, active) * (Real(1.0F) - weight);
        store(job.out + at, blend, active);
      });
}

void execute(const Context& context, const mri::ImposePhase& job) {
  for_each_lane<float>(context, 1, job.count, [=] LANEWISE_HD(Index /*row*/, Index i, int active) {
    const Real tiny = 1e-37F;
    const Value phase = load(job.phase + i, active);
    // Brought near 1 before it is squared, whatever the data's units.
    const Value direction = phase * (Real(1.0F) / max(max(abs(phase.re), abs(phase.im)), tiny));
    const Real along = times_conj(load(job.image + i, active), direction).re / max(norm(direction), tiny);
    store(job.image + i, direction * along, active);
  });
}

}  // namespace
}  // namespace LANEWISE_TARGET

LANEWISE_EXPORT_KERNEL(mri::BlendSpectra)
LANEWISE_EXPORT_KERNEL(mri::ImposePhase)

}  // namespace lanewise
