#include "orbits/run.hpp"

namespace lanewise::orbits {

Result integrate(const Ensemble& ensemble, std::span<const double> until, const Options& options,
                 const Execution& execution) {
  return engine::Run({ensemble, until, options}, execution).finish();
}

Result integrate(const Ensemble& ensemble, double until, const Options& options, const Execution& execution) {
  return integrate(ensemble, std::span(&until, 1), options, execution);
}

Integration::Integration(const Ensemble& ensemble, std::span<const double> until, const Options& options,
                         const Execution& execution)
    : run_(std::make_unique<engine::Run>(engine::Problem(ensemble, until, options), execution)) {}
Integration::Integration(Integration&& other) noexcept = default;
Integration& Integration::operator=(Integration&& other) noexcept = default;
Integration::~Integration() = default;

bool Integration::done() const {
  return run_->done();
}
void Integration::advance() {
  run_->advance();
}
Records Integration::take_records() {
  return run_->take_records();
}
Result Integration::result() const {
  return run_->result();
}
std::vector<double> Integration::checkpoint() const {
  return run_->checkpoint();
}
void Integration::restore(std::span<const double> checkpoint) {
  run_->restore(checkpoint);
}
Device Integration::device() const {
  return run_->device();
}

}  // namespace lanewise::orbits
