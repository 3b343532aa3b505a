#include "orbits/hermite.hpp"
#include "orbits/launch.hpp"

namespace lanewise {
namespace cuda {
namespace {

void execute(const Context& context, const orbits::engine::HermiteRegisterJob& job) {
  with_constant<1, 2, 3, 4, 5, 6, 7, 8, 9>(job.planets, [&](auto planets) {
    using System = orbit::Hermite<orbit::Number, orbit::Fixed<decltype(planets)::value>>;
    orbit::for_each_pack<orbit::RunBurst<System>>(context, job);
  });
}

}  // namespace
}  // namespace cuda

LANEWISE_EXPORT_KERNEL(orbits::engine::HermiteRegisterJob)

}  // namespace lanewise
