#include "orbits/lease.hpp"

#include "core/gpu.hpp"
#include "core/own_gpu.hpp"
#include "orbits/host.hpp"
#include "orbits/run.hpp"

namespace lanewise::orbits::engine {
namespace {

using ranks::Clock;

Offer offer_for(const Execution& execution, Device device) {
  if (device.is_cuda()) {
    // A context names an absent GPU, but would take memory from one that this rank may never use.
    if (device.index >= gpu::device_count()) const Context absent(execution, device);
    return {.least = 32, .most = gpu_wave, .gpu = gpu::identity(device.index)};
  }
  const Index threads = Context(execution, device).threads();
  return {.least = 8 * threads, .most = 4096 * threads};
}

Return integrate_lease(const Lease& lease, const Execution& execution,
                       const std::exception_ptr& cancellation) {
  const auto end = Clock::now() + std::chrono::duration<double>(lease.seconds);
  Problem problem(lease.ensemble, lease.until, lease.options);
  problem.most_planets = lease.most_planets;
  problem.plan.layout = lease.layout;
  Run run(std::move(problem), execution, lease.state);
  const Index most_bytes = std::max<Index>(8 << 20, 4 * std::ssize(lease.state) * Index{sizeof(double)});
  Return returned;
  do {
    run.advance();
    append(returned.records, run.take_records());
  } while (!run.done() && !cancellation && Clock::now() < end && bytes_of(returned.records) < most_bytes);
  returned.state = run.checkpoint();
  return returned;
}

}  // namespace

void append(Records& all, const Records& more) {
  const auto extend = [](auto& to, const auto& from) { to.insert(to.end(), from.begin(), from.end()); };
  extend(all.transits, more.transits);
  extend(all.snapshots.system, more.snapshots.system);
  extend(all.snapshots.time, more.snapshots.time);
  extend(all.snapshots.position, more.snapshots.position);
  extend(all.snapshots.velocity, more.snapshots.velocity);
}

void work_on_leases(const ranks::Line& line, const Execution& execution) {
  const auto first = line.receive();
  if (!first) return;
  std::exception_ptr cancellation;
  Execution own = deferring(execution, cancellation);
  // Every rank takes the same kind of device, or a system's bits would depend on who got it.
  if (!own.device) {
    const bool on_gpu = ranks::unpack<Device>(*first).is_cuda() && gpu::device_count() > 0;
    own.device = on_gpu ? own_gpu() : Device::cpu();
  }
  line.send(ranks::pack(offer_for(own, *own.device)));
  while (const auto message = line.receive()) {
    // To end now would have the launcher kill the leader before it has saved.
    line.send(cancellation ? ranks::Message{}
                           : ranks::pack(integrate_lease(ranks::unpack<Lease>(*message), own, cancellation)));
  }
  if (cancellation) std::rethrow_exception(cancellation);
}

}  // namespace lanewise::orbits::engine
