#include "mri/coils.hpp"

#include "lanes/launch.hpp"
#include "lanes/totals.hpp"

namespace lanewise {
namespace LANEWISE_TARGET {
namespace {

using Real = Lane<float>;
using Value = Complex<Real>;

void execute(const Context& context, const mri::FindLargest& job) {
  using Total = Maxima<float, 1>;
  reduce_lanes<float, Total>(
      context, job.count, job.scratch,
      [=] LANEWISE_HD(Total::Partial & most, Index i, int active) {
        const Value value = load(job.values + i, active);
        most[0] =
            max(most[0], max(magnitude_or_infinity<float>(value.re), magnitude_or_infinity<float>(value.im)));
      },
      [=] LANEWISE_HD(const Total& total) { *job.largest = total.values[0]; });
}

void execute(const Context& context, const mri::FindSampled& job) {
  using Total = Sums<float, 1>;
  reduce_lanes<float, Total>(
      context, job.pixels, job.scratch,
      [=] LANEWISE_HD(Total::Partial & sums, Index i, int active) {
        Real size = 0.0F;
        for (Index coil = 0; coil < job.coils; ++coil) {
          const Value value = load(job.kspace + (coil * job.pixels) + i, active);
          size += abs(value.re) + abs(value.im);
        }
        const Real sampled = select(size > 0.0F, Real(1.0F), Real(0.0F));
        store(job.mask + i, Value{sampled, 0.0F}, active);
        sums[0] += sampled;
      },
      [=] LANEWISE_HD(const Total& total) { *job.sampled = total.values[0]; });
}

void execute(const Context& context, const mri::BalanceMaps& job) {
  using Total = Sums<float, 2>;
  reduce_lanes<float, Total>(
      context, job.pixels, job.scratch,
      [=] LANEWISE_HD(Total::Partial & sums, Index i, int active) {
        Real power = 0.0F;
        for (Index coil = 0; coil < job.coils; ++coil)
          power += norm(load(job.maps + (coil * job.pixels) + i, active) * job.scale);
        store(job.balance + i, Value{power, 0.0F}, active);
        sums[0] += sqrt(sqrt(sqrt(power)));
        sums[1] += select(power > 0.0F, Real(1.0F), Real(0.0F));
      },
      [=] LANEWISE_HD(const Total& total) {
        *job.power = {.typical = std::pow(total.values[0] / total.values[1], 8.0), .pixels = total.values[1]};
      });
  for_each_lane<float>(context, 1, job.pixels, [=] LANEWISE_HD(Index /*row*/, Index i, int active) {
    // Where the coils see less than this, noise would be amplified more than the signal is worth.
    constexpr float least_power = 1e-3F;
    const Real power = load(job.balance + i, active).re / static_cast<float>(job.power->typical);
    store(job.balance + i,
          Value{select(power > 0.0F, 1.0F / sqrt(max(power, Real(least_power))), Real(0.0F)), 0.0F}, active);
  });
}

void execute(const Context& context, const mri::MultiplyCoils& job) {
  for_each_lane<float>(context, job.coils, job.pixels, [=] LANEWISE_HD(Index coil, Index i, int active) {
    const Index at = (coil * job.pixels) + i;
    Value value = (job.in != nullptr ? load(job.in + at, active) : Value{1.0F, 0.0F}) * job.scale;
    if (job.weights != nullptr) value = value * load(job.weights + i, active);
    if (job.image != nullptr) value = value * load(job.image + i, active);
    store(job.out + at, value, active);
  });
}

void execute(const Context& context, const mri::CombineCoils& job) {
  for_each_lane<float>(context, 1, job.pixels, [=] LANEWISE_HD(Index /*row*/, Index i, int active) {
    Value sum = job.first ? Value{0.0F, 0.0F} : load(job.sum + i, active);
    for (Index at = i; at < job.coils * job.pixels; at += job.pixels) {
      const Value image = load(job.images + at, active) * job.scale;
      sum += job.maps != nullptr ? times_conj(image, load(job.maps + at, active)) : Value{norm(image), 0.0F};
    }
    store(job.sum + i, sum, active);
  });
}

void execute(const Context& context, const mri::FinishGridding& job) {
  for_each_lane<float>(context, 1, job.pixels, [=] LANEWISE_HD(Index /*row*/, Index i, int active) {
    const Value sum = load(job.image + i, active);
    const Value image =
        job.balance != nullptr ? sum * norm(load(job.balance + i, active)) : Value{sqrt(sum.re), 0.0F};
    store(job.image + i, image * job.scale, active);
  });
}

}  // namespace
}  // namespace LANEWISE_TARGET

LANEWISE_EXPORT_KERNEL(mri::FindLargest)
LANEWISE_EXPORT_KERNEL(mri::FindSampled)
LANEWISE_EXPORT_KERNEL(mri::BalanceMaps)
LANEWISE_EXPORT_KERNEL(mri::MultiplyCoils)
LANEWISE_EXPORT_KERNEL(mri::CombineCoils)
LANEWISE_EXPORT_KERNEL(mri::FinishGridding)

}  // namespace lanewise
