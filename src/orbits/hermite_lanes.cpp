#include "orbits/hermite.hpp"
#include "orbits/launch.hpp"

namespace lanewise {
namespace LANEWISE_TARGET {
namespace {

void execute(const Context& context, const orbits::engine::HermiteJob& job) {
  orbit::run_phase<orbit::Hermite, false>(context, job);
}

}  // namespace
}  // namespace LANEWISE_TARGET

LANEWISE_EXPORT_KERNEL(orbits::engine::HermiteJob)

}  // namespace lanewise
