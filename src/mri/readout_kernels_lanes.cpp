#include "mri/readout_kernels.hpp"

#include "lanes/launch.hpp"

namespace lanewise {
namespace LANEWISE_TARGET {
namespace {

template <class T>
void execute(const Context& context, const mri::GatherPieces<T>& job) {
  for_each_cell(context, job.extent, [=] LANEWISE_HD(Index row, Index piece, Index i) {
    job.out[(((row * job.extent[1]) + piece) * job.extent[2]) + i] =
        job.in[(row * job.row_stride) + job.starts[piece] + (i * job.step)];
  });
}

void execute(const Context& context, const mri::DelayPoints& job) {
  const Index step = job.extent[2] * job.components;
  for_each(context, volume(job.extent), [=] LANEWISE_HD(Index point) {
    // A long baseline would blur the ramps of a readout, and a short one magnify its rounding.
    constexpr Index reach = 2;
    const Index sample = point / job.extent[2] % job.extent[1];
    const Index back = min(sample, Index{reach});
    const Index on = min(job.extent[1] - 1 - sample, Index{reach});
    const float* own = job.in + (point * job.components);
    for (int row = 0; row < job.components; ++row) {
      float shift = 0;
      for (int c = 0; c < job.components; ++c)
        shift += job.delays[row][c] * (own[c + (on * step)] - own[c - (back * step)]);
      job.out[(point * job.components) + row] = own[row] + (shift / static_cast<float>(back + on));
    }
  });
}

}  // namespace
}  // namespace LANEWISE_TARGET

LANEWISE_EXPORT_KERNEL(mri::GatherPieces<float>)
LANEWISE_EXPORT_KERNEL(mri::GatherPieces<std::array<float, 2>>)
LANEWISE_EXPORT_KERNEL(mri::DelayPoints)

}  // namespace lanewise
