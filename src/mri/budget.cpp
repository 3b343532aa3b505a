#include "mri/budget.hpp"

#include <algorithm>
#include <limits>

#include "core/gpu.hpp"
#include "core/require.hpp"
#include "mri/encoding.hpp"

namespace lanewise::mri {
namespace {

using PointSpread = nufft::PointSpread<float>;
/// Tables, totals and the threads' scratch.
constexpr Index small_bytes = 600'000;

bool maps_need_copy(const Context& context, const Problem& problem) {
  // A CPU leaves estimated maps where the caller receives them.
  return problem.maps.empty() ? context.on_gpu() : !is_usable_in_place(context, problem.maps[0]);
}

Index spectrum_bytes(const Context& context, const fft::ConvolutionShape& shape) {
  Index bytes = sizeof(float);
  for (int axis = 0; axis < 3; ++axis) {
    if (shape.image[axis] > 1)
      bytes *= shape.shifts[axis] * fft::Convolution<float>::size_for(context.target(), shape.image[axis]);
  }
  return bytes;
}

}  // namespace

Index bytes_needed(const Context& context, const Problem& problem, const Demand& demand,
                   const Budget& budget) {
  const Index image = problem.pixels() * value_bytes;
  const Index sets = std::max<Index>(demand.sets, 1);
  const Index unknowns = demand.unknowns * sets * image;
  const Index readouts = problem.frame_samples() * value_bytes;
  const bool segmented = demand.segments > 0;
  const auto shape = PointSpread::normal_shape(context.target(), problem.image, problem.on_grid());
  const Index spectrum = demand.iterates ? spectrum_bytes(context, shape) : 0;
  const Index blocks = demand.iterates ? PointSpread::block_count(problem.image, problem.on_grid()) : 1;

  Index held = small_bytes + unknowns + (demand.sets * image * 3 / 2) + ((demand.kernels - 1) * spectrum);
  if (segmented) held += image + readouts;
  if (demand.exact) held += 2 * image;
  if (problem.trajectory) held += problem.samples() * problem.trajectory->components() * Index{sizeof(float)};
  if (problem.calibration && problem.frames > 1) held += problem.coils * image;
  if (maps_need_copy(context, problem))
    held += (budget.holds_maps ? demand.sets * problem.coils : budget.batch) * image;
  const bool copies_kspace = !is_usable_in_place(context, problem.kspace);
  if (copies_kspace && budget.holds_kspace) held += problem.kspace.size() * value_bytes;

  // Sums of point-spread functions become kernels one by one.
  const Index spreads = problem.frames > 1 || segmented ? 2 + demand.segments : 1;
  Index members = budget.batch;
  Index transforming = (spreads * blocks * image) + (problem.frames > 1 ? (sets * image) + spectrum : 0);
  if (problem.trajectory) {
    const auto plan_bytes = [&](Index count) {
      return nufft::Plan<float>::bytes_needed(context.on_gpu(), problem.image, problem.frame_samples(),
                                              budget.transforms, count);
    };
    members = (plan_bytes(members) - plan_bytes(0)) / (plan_bytes(1) - plan_bytes(0));
    transforming += plan_bytes(std::max(members, blocks)) + (std::max<Index>(blocks, 3) * readouts);
  } else {
    members = std::min(members, cartesian_members(problem));
    transforming += (members + 2) * image;
  }
  if (segmented || demand.searches) transforming += members * (image + (2 * readouts));
  if (!demand.iterates) transforming += members * readouts;
  if (problem.frames > 1 || (copies_kspace && !budget.holds_kspace)) transforming += budget.batch * readouts;
  if (!demand.iterates) return held + transforming;

  // The solver's four vectors, its preconditioner, and what the operator needs between its steps.
  Index solving = fft::Convolution<float>::bytes_needed(context.target(), shape, budget.batch) +
                  (4 * unknowns) + image +
                  static_cast<Index>(demand.prior_arrays * static_cast<double>(unknowns));
  if (unknowns > image || segmented) solving += 4 * unknowns;
  if (sets > 1) solving += 2 * budget.batch * image;
  if (segmented || demand.unknowns != problem.frames) solving += 2 * sets * image;
  const Index results = (problem.frames * (sets + 1) * image) + (2 * unknowns);
  if (demand.searches) return held + std::max(transforming + solving + unknowns, results);
  return held + std::max({transforming, solving, results});
}

Index memory_limit(const Context& context, std::optional<Index> max_memory, Index wanted) {
  // Asking what is free takes longer than a job of this size.
  constexpr Index unchecked_bytes = Index{256} << 20;
  const Index allowed = max_memory.value_or(std::numeric_limits<Index>::max());
  if (wanted < unchecked_bytes) return allowed;
  // A GPU's pool cannot fill every gap.
  return std::min(allowed, context.on_gpu() ? gpu::available_bytes() / 16 * 15 : available_host_bytes());
}

Budget fit_budget(const Context& context, const Problem& problem, const Demand& demand, Index limit) {
  Budget budget{.batch = problem.coils};
  if (bytes_needed(context, problem, demand, budget) <= limit) return budget;

  // The k-space is read once, and the maps at every iteration.
  budget.holds_kspace = false;
  for (const bool holds_maps : {true, false}) {
    budget.holds_maps = holds_maps;
    for (Index batches = 1; batches <= problem.coils; ++batches) {
      // One at a time, a CPU adds the coils in the same order as all at once, and is hardly slower.
      budget.batch = context.on_gpu() || batches == 1 ? ceil_div(problem.coils, batches) : 1;
      budget.transforms.grid_bytes =
          std::min(transform_options.grid_bytes, 4 * budget.batch * problem.pixels() * value_bytes);
      if (bytes_needed(context, problem, demand, budget) <= limit) return budget;
    }
  }
  fail<OutOfMemory>(
      "reconstructing {} from {} coils needs {} of memory on {}, one coil at a time, but {} is free or "
      "allowed",
      problem.shape, problem.coils, format_bytes(bytes_needed(context, problem, demand, budget)),
      to_string(context.device()), format_bytes(limit));
}

}  // namespace lanewise::mri
