#include "orbits/launch.hpp"
#include "orbits/splitting.hpp"

namespace lanewise {
namespace LANEWISE_TARGET {
namespace {

void execute(const Context& context, const orbits::engine::SplittingJob& job) {
  orbit::run_phase<orbit::Splitting, true>(context, job);
}

}  // namespace
}  // namespace LANEWISE_TARGET

LANEWISE_EXPORT_KERNEL(orbits::engine::SplittingJob)

}  // namespace lanewise
