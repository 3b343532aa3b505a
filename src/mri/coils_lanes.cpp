#include "mri/coils.hpp"

#include "lanes/launch.hpp"
#include "lanes/totals.hpp"
#include "lanes/turns.hpp"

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
        Real size = job.adds ? load(job.mask + i, active).re : Real(0.0F);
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
        const Real power = load(job.balance + i, active).re;
        sums[0] += sqrt(sqrt(sqrt(power)));
        sums[1] += select(power > 0.0F, Real(1.0F), Real(0.0F));
      },
      [=] LANEWISE_HD(const Total& total) {
        *job.power = {.typical = std::pow(total.values[0] / total.values[1], 8.0), .pixels = total.values[1]};
      });
  for_each_lane<float>(
      context, 1, job.sets * job.pixels, [=] LANEWISE_HD(Index /*row*/, Index i, int active) {
        // Where the coils see less than this, noise would be amplified more than the signal is worth.
        constexpr float least_power = 1e-3F;
        const Real power = load(job.balance + i, active).re / static_cast<float>(job.power->typical);
        store(job.balance + i,
              Value{select(power > 0.0F, 1.0F / sqrt(max(power, Real(least_power))), Real(0.0F)), 0.0F},
              active);
        store(job.support + i, select(power > 0.0F, Real(1.0F), Real(0.0F)), active);
      });
}

void execute(const Context& context, const mri::NormaliseCoils& job) {
  for_each_lane<float>(context, job.coils, job.pixels, [=] LANEWISE_HD(Index coil, Index i, int active) {
    Cfloat* const at = job.values + (coil * job.pixels) + i;
    const Real power = load(job.power + i, active).re;
    store(at, load(at, active) * select(power > 0.0F, 1.0F / sqrt(power), Real(0.0F)), active);
  });
}

void execute(const Context& context, const mri::MultiplyCoils& job) {
  for_each_lane<float>(context, job.coils, job.pixels, [=] LANEWISE_HD(Index coil, Index i, int active) {
    const Index at = (coil * job.pixels) + i;
    Value value = (job.in != nullptr ? load(job.in + at, active) : Value{1.0F, 0.0F}) * job.scale;
    if (job.weights != nullptr) value = value * load(job.weights + i, active);
    if (job.image != nullptr) value = value * load(job.image + i, active);
    if (job.adds) value += load(job.out + at, active);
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

void execute(const Context& context, const mri::AverageFrames& job) {
  for_each_lane<float>(context, 1, job.pixels, [=] LANEWISE_HD(Index /*row*/, Index i, int active) {
    Value sum{0.0F, 0.0F};
    Real count = 0.0F;
    for (Index at = i; at < job.frames * job.pixels; at += job.pixels) {
      const Value value = load(job.kspace + at, active);
      sum += value;
      count += select(abs(value.re) + abs(value.im) > 0.0F, Real(1.0F), Real(0.0F));
    }
    store(job.mean + i, sum * (1.0F / max(count, Real(1.0F))), active);
  });
}

void execute(const Context& context, const mri::CombineSets& job) {
  for_each_lane<float>(context, job.frames, job.pixels, [=] LANEWISE_HD(Index frame, Index i, int active) {
    const Cfloat* const images = job.images + (frame * job.sets * job.pixels) + i;
    Real power = 0.0F;
    for (Index set = 0; set < job.sets; ++set) power += norm(load(images + (set * job.pixels), active));
    const Value first = load(images, active);
    const Real size = sqrt(norm(first));
    const Value phase{select(size > 0.0F, first.re / size, Real(1.0F)),
                      select(size > 0.0F, first.im / size, Real(0.0F))};
    store(job.combined + (frame * job.pixels) + i, phase * sqrt(power), active);
  });
}

void execute(const Context& context, const mri::Modulate& job) {
  for_each_lane<float>(context, job.rows, job.length, [=] LANEWISE_HD(Index row, Index i, int active) {
    const Index at = (row * job.length) + i;
    Value value = load(job.in + at, active) * job.factor;
    if (job.weights != nullptr) value = value * load(job.weights + i, active);
    if (job.ramp.values != nullptr)
      value = value * phasor((load(job.ramp.values + i, active) - job.ramp.origin) * job.ramp.rate);
    if (job.adds) value += load(job.out + at, active);
    store(job.out + at, value, active);
  });
}

void execute(const Context& context, const mri::LookUp& job) {
  for_each(context, job.count, [=] LANEWISE_HD(Index i) {
    const float place = (job.places[i] - job.origin) * job.rate;
    const int below = static_cast<int>(place) < job.last ? static_cast<int>(place) : job.last - 1;
    const float share = place - static_cast<float>(below);
    job.out[i] = job.table[below] + (share * (job.table[below + 1] - job.table[below]));
  });
}

void execute(const Context& context, const mri::MeasureNorms& job) {
  using Total = Sums<float, 4>;
  reduce_lanes<float, Total>(
      context, job.count, job.scratch,
      [=] LANEWISE_HD(Total::Partial & sums, Index i, int active) {
        const Value a = load(job.a + i, active) * job.a_scale;
        const Value b = job.b != nullptr ? load(job.b + i, active) * job.b_scale : Value{0.0F, 0.0F};
        sums[0] += sqrt(norm(a));
        sums[1] += norm(a);
        sums[2] += norm(b);
        sums[3] += norm(a - b);
      },
      [=] LANEWISE_HD(const Total& total) {
        *job.norms = mri::Norms{total.values[0], total.values[1], total.values[2], total.values[3]};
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
LANEWISE_EXPORT_KERNEL(mri::NormaliseCoils)
LANEWISE_EXPORT_KERNEL(mri::AverageFrames)
LANEWISE_EXPORT_KERNEL(mri::CombineSets)
LANEWISE_EXPORT_KERNEL(mri::Modulate)
LANEWISE_EXPORT_KERNEL(mri::LookUp)
LANEWISE_EXPORT_KERNEL(mri::MeasureNorms)

}  // namespace lanewise
