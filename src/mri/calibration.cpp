#include "mri/calibration.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/require.hpp"
#include "mri/coils.hpp"
#include "mri/solve.hpp"

namespace lanewise::mri {
namespace {

constexpr Index least_width = 6;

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
  for (bool grew = true; grew;) {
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

/// The radius of the ball in which k-space has no gap much wider than a cell.
double dense_radius(const std::vector<Cfloat>& density, const Extent& low, const Extent& wanted) {
  // Midway between readouts one and a half cells apart, the density falls to about this share of theirs.
  constexpr float gap_share = 0.15F;
  std::map<Index, std::vector<float>> shells;
  for_each_cell_of(centred({}, wanted), [&](const Extent& k) {
    const Index at = (((wrap(k[0], low[0]) * low[1]) + wrap(k[1], low[1])) * low[2]) + wrap(k[2], low[2]);
    shells[std::llround(std::hypot(k[0], k[1], k[2]))].push_back(density[at].re);
  });
  for (auto& [radius, shell] : shells) {
    std::ranges::sort(shell);
    // Readouts may be sampled far more densely than the grid, so a gap is judged beside its shell.
    if (shell.front() < gap_share * std::max(1.0F, shell[3 * shell.size() / 4]))
      return static_cast<double>(radius) - 0.5;
  }
  return static_cast<double>(std::ranges::max(wanted));
}

Calibration from_trajectory(const Context& context, const Problem& problem, const CoilData& kspace,
                            Index largest) {
  // The rim of a low-resolution spectrum is fitted badly, so it is made wider than the block and cut.
  constexpr Index rim = 8;
  constexpr int iterations = 20;
  constexpr double lambda = 1e-3;
  const Extent low = limited_to(problem.image, largest + rim);
  nufft::Coordinates<float> points = problem.sampling.points;
  for (int axis = 0; axis < 3; ++axis)
    points.scale[axis] *= static_cast<double>(problem.image[axis]) / static_cast<double>(low[axis]);
  const nufft::Plan<float> plan(context, points, low,
                                {.tolerance = transform_options.tolerance, .band_limited = true});
  const nufft::PointSpread<float> point_spread(context, plan, problem.sampling.on_grid);

  const Buffer<Cfloat> images(context, problem.coils * volume(low));
  plan.adjoint(context, kspace.values.data(), images.data(), problem.coils);
  run(context, MultiplyCoils{.in = images.data(),
                             .coils = 1,
                             .pixels = images.size(),
                             .scale = kspace.scale,
                             .out = images.data()});
  const NormalSolver solver(context, point_spread,
                            {.pixels = volume(low), .images = problem.coils, .lambda = lambda}, 1.0);
  const auto solution = solver.solve(context, images.data(), {.iterations = iterations});
  fft::VolumeTransform<float>(context, fft::centred_specs(low, fft::Sign::minus))
      .apply(context, problem.coils, reinterpret_cast<const Cfloat*>(solution.x.data()), images.data());

  const Extent wanted = limited_to(problem.image, largest);
  const double radius = dense_radius(point_spread.density(context).to_host(context), low, wanted);
  return cut(context, images.data(), context.device(), problem.coils, low,
             centred(low, limited_to(wanted, std::llround(2 * radius))));
}

}  // namespace

Calibration extract_calibration(const Context& context, const Problem& problem, const CoilData& kspace,
                                int largest) {
  Calibration calibration;
  if (problem.trajectory) {
    calibration = from_trajectory(context, problem, kspace, largest);
  } else if (problem.calibration) {
    const CoilData lines(context, *problem.calibration, "the calibration lines");
    calibration = from_cartesian(context, problem, lines.values.data(), largest);
  } else {
    calibration = from_cartesian(context, problem, kspace.values.data(), largest);
  }
  const Extent needed = limited_to(problem.image, least_width);
  const auto as_shape = [&](const Extent& extent) {
    return Shape(extent.begin() + (problem.image[0] == 1 ? 1 : 0), extent.end());
  };
  require(std::ranges::equal(calibration.extent, needed, std::greater_equal{}),
          "coil maps cannot be estimated: only {} samples at the centre of k-space are fully sampled, and {} "
          "are needed. "
          "Give maps (--maps), or use gridding",
          as_shape(calibration.extent), as_shape(needed));

  float largest_value = 0;
  for (const Complex64 value : calibration.values) largest_value = std::max(largest_value, std::abs(value));
  require(largest_value > 0, "coil maps cannot be estimated: the centre of k-space is zero");
  for (Complex64& value : calibration.values) value /= largest_value;
  return calibration;
}

}  // namespace lanewise::mri
