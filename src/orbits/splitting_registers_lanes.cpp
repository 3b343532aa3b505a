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

/// With the 16 registers of AVX2 a longer step is mostly spills, and loops over the planets are quicker. SSE4
/// is not worth the compiling.
constexpr int most_planets_on(Target target) {
  if (target == Target::sse4) return 0;
  return target == Target::avx2 ? 5 : orbits::engine::most_unrolled;
}

void execute(const Context& context, const orbits::engine::SplittingRegisterJob& job) {
  constexpr int most = most_planets_on(Target::LANEWISE_TARGET);
  if (job.planets > most) {
    run(context, orbits::engine::SplittingJob{job});
  } else if constexpr (most > 0) {
    if (job.plan.megno) {
      run_fixed<orbit::Dual, false, 2, 3, 4>(context, job);
    } else if (job.plan.compensated) {
      run_fixed<orbit::Number, true, 2, 3, 4>(context, job);
    } else if (job.planets <= 5) {
      run_fixed<orbit::Number, false, 1, 2, 3, 4, 5>(context, job);
    } else if constexpr (most > 5) {
      run_fixed<orbit::Number, false, 6, 7, 8, 9>(context, job);
    }
  }
}

}  // namespace
}  // namespace LANEWISE_TARGET

LANEWISE_EXPORT_KERNEL(orbits::engine::SplittingRegisterJob)

}  // namespace lanewise
