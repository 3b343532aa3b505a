#include "orbits/launch.hpp"
#include "orbits/splitting.hpp"

namespace lanewise {
namespace LANEWISE_TARGET {
namespace {

template <class Real, bool staged, int... counts>
void run_fixed(const Context& context, const orbits::engine::Job& job) {
  with_constant<counts...>(job.planets, [&](auto planets) {
    using System = orbit::Splitting<Real, orbit::Fixed<decltype(planets)::value, staged>>;
    orbit::for_each_pack<orbit::RunBurst<System>>(context, job);
  });
}

void execute(const Context& context, const orbits::engine::SplittingRegisterJob& job) {
  if constexpr (Target::LANEWISE_TARGET == Target::sse4) {
    // So old a CPU is not worth the compiling.
    run(context, orbits::engine::SplittingJob{job});
  } else if (job.plan.megno) {
    run_fixed<orbit::Dual, false, 2, 3, 4>(context, job);
  } else if (job.plan.compensated) {
    run_fixed<orbit::Number, true, 2, 3, 4>(context, job);
  } else if (job.planets <= 5) {
    run_fixed<orbit::Number, false, 1, 2, 3, 4, 5>(context, job);
  } else if constexpr (Target::LANEWISE_TARGET == Target::avx2) {
    // With 16 registers, a longer step is mostly spills, and loops over the planets are quicker.
    run(context, orbits::engine::SplittingJob{job});
  } else {
    run_fixed<orbit::Number, false, 6, 7, 8, 9>(context, job);
  }
}

}  // namespace
}  // namespace LANEWISE_TARGET

LANEWISE_EXPORT_KERNEL(orbits::engine::SplittingRegisterJob)

}  // namespace lanewise
