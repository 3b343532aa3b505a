#include "mri/encoding.hpp"

#include <algorithm>
#include <cmath>

#include "mri/coils.hpp"
#include "nudft/factored_sum.hpp"
#include "nudft/point_spread.hpp"

namespace lanewise::mri {
namespace {

void for_each_cartesian_image(const Context& context, const Extent& image, const Cfloat* kspace, Index coils,
                              const CoilImageSink& use) {
  constexpr Index pixels_at_once = 1 << 22;
  const Index group = std::clamp<Index>(pixels_at_once / volume(image), 1, coils);
  const fft::VolumeTransform<float> transform(
      context, fft::centred_specs(image, fft::Sign::plus, 1 / std::sqrt(volume(image))));
  const Buffer<Cfloat> images(context, group * volume(image));
  for (Index first = 0; first < coils; first += group) {
    context.report("transforming", first, coils);
    transform.apply(context, std::min(group, coils - first), kspace + (first * volume(image)), images.data());
    use(first, std::min(group, coils - first), images.data());
  }
}

void for_each_exact_image(const Context& context, const nudft::PointSet& samples, const Extent& image,
                          const Cfloat* kspace, Index coils, const float* weights, const CoilImageSink& use) {
  const Index count = samples.count();
  const nudft::FactoredSum sum(context, samples, image, 1 / std::sqrt(volume(image)));
  const Buffer<Cfloat> coil_image(context, volume(image));
  const Buffer<Cfloat> weighted(context, weights != nullptr ? count : 0);
  for (Index coil = 0; coil < coils; ++coil) {
    const Cfloat* values = kspace + (coil * count);
    if (weights != nullptr) {
      run(context,
          MultiplyCoils{
              .in = values, .coils = 1, .pixels = count, .weights = weights, .out = weighted.data()});
      values = weighted.data();
    }
    sum.adjoint(context, values, coil_image.data(), 1);
    use(coil, 1, coil_image.data());
  }
}

}  // namespace

void for_each_coil_image(const Context& context, const nufft::Plan<float>& plan, const Cfloat* kspace,
                         Index coils, const float* weights, const CoilImageSink& use) {
  const Index samples = plan.points().count;
  const Index group = std::min(coils, plan.members_at_once());
  const Buffer<Cfloat> images(context, group * volume(plan.image()));
  const Buffer<Cfloat> weighted(context, weights != nullptr ? group * samples : 0);
  for (Index first = 0; first < coils; first += group) {
    const Index members = std::min(group, coils - first);
    const Cfloat* values = kspace + (first * samples);
    if (weights != nullptr) {
      run(context,
          MultiplyCoils{
              .in = values, .coils = members, .pixels = samples, .weights = weights, .out = weighted.data()});
      values = weighted.data();
    }
    plan.adjoint(context, values, images.data(), members);
    use(first, members, images.data());
  }
}

Encoding::Encoding(const Context& context, const Problem& problem, const Cfloat* kspace, bool exact)
    : problem_(&problem), kspace_(kspace), samples_(problem.samples()) {
  if (problem.trajectory) {
    plan_.emplace(context, problem.sampling.points, problem.image, transform_options);
    if (exact) exact_samples_.emplace(context, nudft::sample_points(context, problem.sampling.points));
    return;
  }
  mask_ = {context, problem.pixels()};
  const auto scratch = ReductionScratch::make(context);
  const Buffer<double> sampled(context, 1);
  run(context, FindSampled{.kspace = kspace,
                           .coils = problem.coils,
                           .pixels = problem.pixels(),
                           .scratch = scratch.data(),
                           .mask = mask_.data(),
                           .sampled = sampled.data()});
  samples_ = std::llround(sampled.to_host(context)[0]);
}

void Encoding::combine(const Context& context, const Cfloat* maps, float scale, bool compensate_density,
                       Cfloat* image) const {
  const Index pixels = problem_->pixels();
  const auto add = [&](Index first, Index coils, const Cfloat* images) {
    run(context, CombineCoils{.images = images,
                              .maps = maps != nullptr ? maps + (first * pixels) : nullptr,
                              .coils = coils,
                              .pixels = pixels,
                              .scale = scale,
                              .first = first == 0,
                              .sum = image});
  };
  if (!plan_) {
    for_each_cartesian_image(context, problem_->image, kspace_, problem_->coils, add);
    return;
  }
  Buffer<float> weights;
  if (compensate_density) {
    weights = {context, samples_};
    plan_->density_compensation(context, weights.data());
  }
  if (exact_samples_) {
    for_each_exact_image(context, *exact_samples_, problem_->image, kspace_, problem_->coils, weights.data(),
                         add);
  } else {
    for_each_coil_image(context, *plan_, kspace_, problem_->coils, weights.data(), add);
  }
}

nufft::PointSpread<float> Encoding::point_spread(const Context& context) const {
  if (exact_samples_)
    return nudft::point_spread<float>(context, *exact_samples_, nullptr, problem_->image,
                                      problem_->sampling.on_grid);
  if (plan_) return {context, *plan_, problem_->sampling.on_grid};
  return {context, mask_.data(), problem_->image};
}

}  // namespace lanewise::mri
