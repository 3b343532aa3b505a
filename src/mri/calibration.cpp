#include "mri/calibration.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <random>

#include "core/require.hpp"
#include "mri/coils.hpp"
#include "mri/joint_estimate.hpp"
#include "mri/joint_kernels.hpp"
#include "mri/solve.hpp"

namespace lanewise::mri {
namespace {

constexpr Index least_width = 6;
constexpr Index least_margin = 2;
/// The rim of a low-resolution spectrum is fitted badly, so it is made wider than the block and cut.
constexpr Index rim = 8;

struct Block {
  Extent first{};
  Extent extent{};
};

Block centred(const Extent& whole, const Extent& extent) {
  Block block{.extent = extent};
  for (int axis = 0; axis < 3; ++axis) block.first[axis] = (whole[axis] / 2) - (extent[axis] / 2);
  return block;
}

Extent limited_to(const Extent& extent, Index most) {
  return {std::min(extent[0], most), std::min(extent[1], most), std::min(extent[2], most)};
}

template <class Visit>
void for_each_cell_of(const Block& block, const Visit& visit) {
  for (Index i = 0; i < volume(block.extent); ++i) {
    visit(Extent{block.first[0] + (i / block.extent[2] / block.extent[1]),
                 block.first[1] + (i / block.extent[2] % block.extent[1]),
                 block.first[2] + (i % block.extent[2])});
  }
}

/// Copies a block of every coil to the host.
Calibration cut(const Context& context, const Cfloat* values, Device device, Index coils, const Extent& whole,
                const Block& block) {
  const Shape strides = row_major_strides({coils, whole[0], whole[1], whole[2]});
  const Shape shape{coils, block.extent[0], block.extent[1], block.extent[2]};
  const Cfloat* first =
      values + (block.first[0] * strides[1]) + (block.first[1] * strides[2]) + block.first[2];
  Calibration calibration{
      .coils = coils, .extent = block.extent, .values = std::vector<Complex64>(element_count(shape))};
  for (int axis = 0; axis < 3; ++axis) {
    const Index before = (whole[axis] / 2) - block.first[axis];
    calibration.margin[axis] = std::min(before, block.extent[axis] - 1 - before);
  }
  copy_view<Complex64>(context, {reinterpret_cast<const Complex64*>(first), shape, strides, device},
                       {calibration.values.data(), shape});
  return calibration;
}

/// Grows a block from the centre, one face at a time, while every cell is sampled.
Block sampled_block(const Calibration& centre, Index largest) {
  const Extent& whole = centre.extent;
  const auto is_sampled = [&](const Block& block) {
    bool all = true;
    for_each_cell_of(block, [&](const Extent& cell) {
      bool any = false;
      for (Index coil = 0; coil < centre.coils && !any; ++coil) {
        any = centre.values[(((((coil * whole[0]) + cell[0]) * whole[1]) + cell[1]) * whole[2]) + cell[2]] !=
              0.0F;
      }
      all = all && any;
    });
    return all;
  };
  Block block = centred(whole, {1, 1, 1});
  for (bool grew = is_sampled(block); grew;) {
    grew = false;
    for (int face = 0; face < 6; ++face) {
      const int axis = face % 3;
      Block layer = block;
      layer.first[axis] += face < 3 ? -1 : block.extent[axis];
      layer.extent[axis] = 1;
      if (block.extent[axis] == largest || layer.first[axis] < 0 || layer.first[axis] == whole[axis] ||
          !is_sampled(layer))
        continue;
      block.first[axis] = std::min(block.first[axis], layer.first[axis]);
      ++block.extent[axis];
      grew = true;
    }
  }
  return block;
}

Calibration from_cartesian(const Context& context, const Problem& problem, const Cfloat* kspace,
                           Index largest) {
  // With room to grow to one side, as partial Fourier needs.
  const Calibration centre = cut(context, kspace, context.device(), problem.coils, problem.image,
                                 centred(problem.image, limited_to(problem.image, 2 * largest)));
  return cut(context, reinterpret_cast<const Cfloat*>(centre.values.data()), Device::cpu(), problem.coils,
             centre.extent, sampled_block(centre, largest));
}

/// Noise inside the ellipsoid that objects keep to.
std::vector<Cfloat> make_probe(const Extent& low) {
  constexpr double reach = 0.45;
  std::minstd_rand random;
  std::vector<Cfloat> probe;
  for_each_cell_of(centred({}, low), [&](const Extent& cell) {
    const auto place = [&](int axis) {
      return static_cast<double>(cell[axis]) / static_cast<double>(low[axis]);
    };
    const float inside = std::hypot(place(0), place(1), place(2)) <= reach ? 1 : 0;
    const auto bits = random() >> 8;
    probe.push_back({bits % 2 == 0 ? inside : -inside, bits / 2 % 2 == 0 ? inside : -inside});
  });
  return probe;
}

/// The radius out to which the samples gave back the probe's spectrum, and so can be trusted with a coil's.
Index trusted_radius(const Calibration& probe, const Calibration& found) {
  // Of the power in a shell. Past this, the aliases begin to pass for signal.
  constexpr double most_lost = 0.01;
  struct Shell {
    double lost = 0;
    double power = 0;
  };
  std::map<Index, Shell> shells;
  std::size_t i = 0;
  for_each_cell_of(centred({}, probe.extent), [&](const Extent& k) {
    // The first shell takes in its neighbours, or one cell of noise would decide.
    Shell& shell = shells[std::max<Index>(1, std::llround(std::hypot(k[0], k[1], k[2])))];
    shell.lost += std::norm(found.values[i] - probe.values[i]);
    shell.power += std::norm(probe.values[i++]);
  });
  const auto lossy = std::ranges::find_if(
      shells, [&](const auto& entry) { return entry.second.lost > most_lost * entry.second.power; });
  return lossy == shells.end() ? std::ranges::max(probe.extent) : lossy->first - 1;
}

/// The samples near the centre of k-space, gridded on a coarse image.
struct CoarseScan {
  Extent extent;
  nufft::PointSpread<float> point_spread;
  /// (coil, *extent)
  Buffer<Cfloat> gridded;
};

void rescale(const Context& context, const Buffer<Cfloat>& values, float scale) {
  run(context,
      MultiplyCoils{
          .in = values.data(), .coils = 1, .pixels = values.size(), .scale = scale, .out = values.data()});
}

CoarseScan coarsen_trajectory(const Context& context, const Problem& problem, const CoilData& kspace,
                              const Extent& low) {
  nufft::Coordinates<float> points = problem.sampling.points;
  for (int axis = 0; axis < 3; ++axis)
    points.scale[axis] *= static_cast<double>(problem.image[axis]) / static_cast<double>(low[axis]);
  const nufft::Plan<float> plan(
      context, points, low,
      {.tolerance = transform_options.tolerance, .band_limited = true, .repeatable = true});
  const Buffer<Cfloat> images(context, problem.coils * volume(low));
  plan.adjoint(context, kspace.values.data(), images.data(), problem.coils);
  rescale(context, images, kspace.scale);
  return {.extent = low, .point_spread = {context, plan, problem.sampling.on_grid}, .gridded = images};
}

CoarseScan coarsen_cartesian(const Context& context, const Problem& problem, const CoilData& kspace,
                             const Extent& low) {
  const Calibration centre = cut(context, kspace.values.data(), context.device(), problem.coils,
                                 problem.image, centred(problem.image, low));
  std::vector<Cfloat> mask(volume(low));
  for (std::size_t i = 0; i < centre.values.size(); ++i) {
    if (centre.values[i] != 0.0F) mask[i % mask.size()].re = 1;
  }
  const auto images = to_buffer<Complex64>(context, {centre.values.data(), {std::ssize(centre.values)}});
  rescale(context, images, kspace.scale);
  fft::VolumeTransform<float>(context, fft::centred_specs(low, fft::Sign::plus))
      .apply(context, problem.coils, images.data(), images.data());
  return {
      .extent = low, .point_spread = {context, Buffer<Cfloat>(context, mask).data(), low}, .gridded = images};
}

/// A block from the spectrum of each of some images, which it overwrites.
Calibration spectra_of(const Context& context, Cfloat* images, Index count, const Extent& low, Index width) {
  fft::VolumeTransform<float>(context, fft::centred_specs(low, fft::Sign::minus))
      .apply(context, count, images, images);
  return cut(context, images, context.device(), count, low, centred(low, limited_to(low, width)));
}

/// Reconstructs each coil by itself, as far out as its samples are dense enough. Empty if that is not far.
Calibration from_dense_centre(const Context& context, const CoarseScan& scan, Index largest) {
  constexpr int iterations = 20;
  constexpr float lambda = 1e-3;
  // Of the width of the block. Below it, the joint estimate gives better maps.
  constexpr Index least_dense = 13;
  const Extent& low = scan.extent;
  const NormalSolver solver(context, scan.point_spread, {.pixels = volume(low), .lambda = lambda}, 1.0);
  const auto solve = [&](const Buffer<Cfloat>& b, Index width) {
    const Index count = b.size() / volume(low);
    const auto solution = solver.solve(context, b.data(), count, {.iterations = iterations});
    return spectra_of(context, reinterpret_cast<Cfloat*>(solution.x.data()), count, low, width);
  };

  // Gaps between readouts alias each coil's image. Solving for a known one shows where they start.
  const Buffer<Cfloat> probe(context, make_probe(low));
  const Buffer<Cfloat> seen(context, volume(low));
  solver.apply(context, probe.data(), seen.data());
  // Samples hold nothing of the λ in that operator, with which the probe would come back whole.
  run(context, BlendValues{.a = -lambda, .x = probe.data(), .b = 1, .y = seen.data(), .length = seen.size()});
  const Calibration found = solve(seen, largest);
  const Index width = (2 * trusted_radius(spectra_of(context, probe.data(), 1, low, largest), found)) + 1;
  if (width < std::min({least_dense, largest, std::ranges::max(low) / 2})) return {};
  return solve(scan.gridded, std::clamp(width, least_width, largest));
}

Calibration from_sparse_centre(const Context& context, const Problem& problem, const CoarseScan& scan,
                               Index largest) {
  const Buffer<Cfloat> images = estimate_coil_images(context, scan.point_spread, scan.extent, scan.gridded);
  require(images.size() > 0,
          "coil maps cannot be estimated: too few samples at the centre of k-space are fully sampled, and "
          "those around them are too few, or too regular to tell the object from its aliases. Give maps "
          "(--maps) or calibration lines, or use gridding");
  return spectra_of(context, images.data(), problem.coils, scan.extent, largest);
}

bool is_large_enough(const Calibration& calibration, const Extent& image) {
  for (int axis = 0; axis < 3; ++axis) {
    if (calibration.extent[axis] < std::min(least_width, image[axis]) ||
        calibration.margin[axis] < std::min(least_margin, (image[axis] - 1) / 2))
      return false;
  }
  return true;
}

Calibration find_calibration(const Context& context, const Problem& problem, const CoilData& kspace,
                             Index largest) {
  const Extent low = limited_to(problem.image, largest + rim);
  // Sparse samples need more of their kind around them, which a volume has anyway.
  const Extent wide =
      problem.image[0] > 1 ? low : limited_to(problem.image, std::max<Index>(largest + rim, 64));
  if (problem.trajectory) {
    const CoarseScan scan = coarsen_trajectory(context, problem, kspace, low);
    Calibration dense = from_dense_centre(context, scan, largest);
    if (dense.coils > 0) return dense;
    return from_sparse_centre(
        context, problem, wide == low ? scan : coarsen_trajectory(context, problem, kspace, wide), largest);
  }
  if (problem.calibration) {
    const CoilData lines(context, *problem.calibration, "the calibration lines");
    Calibration dense = from_cartesian(context, problem, lines.values.data(), largest);
    if (is_large_enough(dense, problem.image)) return dense;
  }
  Calibration dense = from_cartesian(context, problem, kspace.values.data(), largest);
  if (is_large_enough(dense, problem.image)) return dense;
  return from_sparse_centre(context, problem, coarsen_cartesian(context, problem, kspace, wide), largest);
}

}  // namespace

Calibration extract_calibration(const Context& context, const Problem& problem, const CoilData& kspace,
                                int largest) {
  Calibration calibration = find_calibration(context, problem, kspace, largest);
  float largest_value = 0;
  for (const Complex64 value : calibration.values) largest_value = std::max(largest_value, std::abs(value));
  require(largest_value > 0, "coil maps cannot be estimated: the centre of k-space is zero");
  for (Complex64& value : calibration.values) value /= largest_value;
  return calibration;
}

}  // namespace lanewise::mri
