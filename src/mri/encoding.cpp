#include "mri/encoding.hpp"

#include <algorithm>
#include <cmath>

#include "mri/coils.hpp"
#include "mri/layout.hpp"
#include "nudft/point_spread.hpp"

namespace lanewise::mri {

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

Index cartesian_members(const Problem& problem) {
  constexpr Index pixels_at_once = 1 << 22;
  return std::max<Index>(pixels_at_once / problem.pixels(), 1);
}

Encoding::Encoding(const Context& context, const Problem& problem, Index frame,
                   const View<const Complex64>& kspace, const Budget& budget, bool exact)
    : problem_(&problem), samples_(problem.frame_samples()), members_(budget.batch) {
  const double scale = 1 / std::sqrt(problem.pixels());
  if (problem.trajectory) {
    nufft::Coordinates<float> points = problem.sampling.points;
    points.count = samples_;
    for (const float*& along : points.along) {
      if (along != nullptr) along += frame * samples_;
    }
    members_ = std::min(members_,
                        plan_.emplace(context, points, problem.image, budget.transforms).members_at_once());
    if (exact)
      exact_sum_.emplace(context, exact_samples_.emplace(context, nudft::sample_points(context, points)),
                         problem.image, scale);
    return;
  }

  members_ = std::min(members_, cartesian_members(problem));
  to_image_ = {context, fft::centred_specs(problem.image, fft::Sign::plus, scale)};
  mask_ = {context, problem.pixels()};
  const auto scratch = ReductionScratch::make(context);
  const Buffer<double> sampled(context, 1);
  for (Index first = 0; first < problem.coils; first += budget.batch) {
    const Index coils = std::min(budget.batch, problem.coils - first);
    run(context, FindSampled{.kspace = Input<Complex64>(context, range_of(kspace, first, coils)).data(),
                             .coils = coils,
                             .pixels = problem.pixels(),
                             .scratch = scratch.data(),
                             .mask = mask_.data(),
                             .sampled = sampled.data(),
                             .adds = first > 0});
  }
  samples_ = std::llround(sampled.to_host(context)[0]);
}

bool Encoding::has_gaps_at_centre(const Context& context) const {
  if (plan_) return false;
  const Extent& image = problem_->image;
  View<const Complex64> centre = view_of<Complex64>(context, mask_.data(), {image[0], image[1], image[2]});
  for (int axis = 0; axis < 3; ++axis) {
    const Index width = std::min<Index>(image[axis], 5);
    centre = range_of(centre, (image[axis] / 2) - (width / 2), width, axis);
  }
  const Buffer<Cfloat> near(context, centre.size());
  copy_view(context, centre, view_of<Complex64>(context, near.data(), centre.shape));
  return std::ranges::any_of(near.to_host(context), [](Cfloat sampled) { return sampled.re == 0; });
}

void Encoding::forward(const Context& context, Cfloat* images, Cfloat* values, Index members) const {
  if (plan_) {
    plan_->forward(context, images, values, members);
    return;
  }
  const Index pixels = problem_->pixels();
  fft::VolumeTransform<float>(context,
                              fft::centred_specs(problem_->image, fft::Sign::minus, 1 / std::sqrt(pixels)))
      .apply(context, members, images, values);
  run(context,
      MultiplyCoils{.in = values, .coils = members, .pixels = pixels, .image = mask_.data(), .out = values});
}

void Encoding::adjoint(const Context& context, const Cfloat* values, Cfloat* images, Index members) const {
  if (exact_sum_) {
    for (Index i = 0; i < members; ++i)
      exact_sum_->adjoint(context, values + (i * samples_), images + (i * problem_->pixels()), 1);
  } else if (plan_) {
    plan_->adjoint(context, values, images, members);
  } else {
    to_image_.apply(context, members, values, images);
  }
}

Buffer<float> Encoding::density_compensation(const Context& context) const {
  if (!plan_) return {};
  const Buffer<float> weights(context, samples_);
  plan_->density_compensation(context, weights.data());
  return weights;
}

nufft::PointSpread<float> Encoding::point_spread(const Context& context, const float* weights) const {
  const Extent& image = problem_->image;
  if (weights == nullptr) {
    if (exact_samples_)
      return nudft::point_spread<float>(context, *exact_samples_, nullptr, image, problem_->on_grid());
    if (plan_) return {context, *plan_, problem_->on_grid()};
    return {context, mask_.data(), image};
  }

  const Index count = problem_->frame_samples();
  const auto weigh = [&](const Cfloat* in, Index rows, Cfloat* out) {
    run(context, MultiplyCoils{.in = in, .coils = rows, .pixels = count, .weights = weights, .out = out});
  };
  if (!plan_) {
    const Buffer<Cfloat> weighted(context, count);
    weigh(mask_.data(), 1, weighted.data());
    return {context, weighted.data(), image};
  }
  return {context, image, problem_->on_grid(), [&](const auto& shifts, Cfloat* blocks) {
            const Buffer<Cfloat> phases(context, std::ssize(shifts) * count);
            for (Index i = 0; i < std::ssize(shifts); ++i) {
              run(context,
                  nufft::ShiftPhases<float>{
                      .points = plan_->points(), .shift = shifts[i], .values = phases.data() + (i * count)});
            }
            weigh(phases.data(), std::ssize(shifts), phases.data());
            adjoint(context, phases.data(), blocks, std::ssize(shifts));
          }};
}

}  // namespace lanewise::mri
