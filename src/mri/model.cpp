#include "mri/model.hpp"

#include <algorithm>
#include <cmath>

#include "mri/encoding.hpp"
#include "mri/layout.hpp"

namespace lanewise::mri {
namespace {

using PointSpread = nufft::PointSpread<float>;

Index count_segments(const Model& model) {
  return model.segments != nullptr ? model.segments->count() : 1;
}

std::vector<Share> shares_of(const Model& model, Index frame) {
  return model.basis != nullptr ? model.basis->shares_of(frame) : std::vector<Share>{{.unknown = frame}};
}

/// Visits the frames in order, with one frame's transform in memory at a time.
class Frame {
 public:
  explicit Frame(const Model& model) : model_(&model) {}

  void open(const Context& context, Index frame) {
    const Problem& problem = *model_->problem;
    if (problem.frames > 1) context.report("transforming frames", frame, problem.frames);
    kspace_ = problem.frames > 1 ? item_of(model_->kspace->view(), frame, 1) : model_->kspace->view();
    if (encoding_ && problem.shares_trajectory) return;
    encoding_.reset();
    encoding_ = std::make_unique<Encoding>(context, problem, frame, kspace_, model_->budget, model_->exact);
  }
  void close() { encoding_.reset(); }
  [[nodiscard]] const Encoding& encoding() const { return *encoding_; }

  /// image ← Σ conj(map) · Fᴴ(weights · y) · scale, or with no maps the sum of the squares.
  void adjoint(const Context& context, const float* weights, float scale, Cfloat* image) const {
    const Segments* segments = model_->segments;
    const Index pixels = model_->problem->pixels();
    const Index samples = model_->problem->frame_samples();
    const Index group = encoding_->members_at_once();
    const Buffer<Cfloat> images(context, group * pixels);
    const Buffer<Cfloat> part(context, segments != nullptr ? group * pixels : 0);
    const Buffer<Cfloat> weighted(context, segments != nullptr || weights != nullptr ? group * samples : 0);
    for_each_group(context, [&](Index first, Index coils, const Cfloat* given) {
      for (Index segment = 0; segment < count_segments(*model_); ++segment) {
        const Cfloat* values = given;
        const auto weigh = [&](const float* factors, const PhaseRamp& ramp) {
          run(context, Modulate{.in = std::exchange(values, weighted.data()),
                                .rows = coils,
                                .length = samples,
                                .weights = factors,
                                .ramp = ramp,
                                .out = weighted.data()});
        };
        if (weights != nullptr) weigh(weights, {});
        if (segments != nullptr) weigh(segments->weights(context, segment).data(), segments->sample_phase(1));
        encoding_->adjoint(context, values, segments != nullptr ? part.data() : images.data(), coils);
        if (segments == nullptr) continue;
        run(context, Modulate{.in = part.data(),
                              .rows = coils,
                              .length = pixels,
                              .ramp = segments->pixel_phase(segment, 1),
                              .out = images.data(),
                              .adds = segment > 0});
      }
      if (model_->maps != nullptr) {
        model_->maps->combine(context, images.data(), first, coils, scale, image);
      } else {
        run(context, CombineCoils{.images = images.data(),
                                  .maps = nullptr,
                                  .coils = coils,
                                  .pixels = pixels,
                                  .scale = scale,
                                  .first = first == 0,
                                  .sum = image});
      }
    });
  }

  /// ‖A · image · image_scale − y‖² · scale²
  [[nodiscard]] double misfit(const Context& context, const Cfloat* image, double image_scale,
                              float scale) const {
    const Segments* segments = model_->segments;
    const Index pixels = model_->problem->pixels();
    const Index samples = model_->problem->frame_samples();
    const Index group = encoding_->members_at_once();
    const Buffer<Cfloat> images(context, group * pixels);
    const Buffer<Cfloat> predicted(context, group * samples);
    const Buffer<Cfloat> part(context, segments != nullptr ? group * samples : 0);
    double sum = 0;
    for_each_group(context, [&](Index first, Index coils, const Cfloat* given) {
      for (Index segment = 0; segment < count_segments(*model_); ++segment) {
        model_->maps->expand(context, image, first, coils, images.data());
        if (segments == nullptr) {
          encoding_->forward(context, images.data(), predicted.data(), coils);
          continue;
        }
        run(context, Modulate{.in = images.data(),
                              .rows = coils,
                              .length = pixels,
                              .ramp = segments->pixel_phase(segment, -1),
                              .out = images.data()});
        encoding_->forward(context, images.data(), part.data(), coils);
        run(context, Modulate{.in = part.data(),
                              .rows = coils,
                              .length = samples,
                              .weights = segments->weights(context, segment).data(),
                              .ramp = segments->sample_phase(-1),
                              .out = predicted.data(),
                              .adds = segment > 0});
      }
      sum += measure(context, {.a = predicted.data(),
                               .b = given,
                               .count = coils * samples,
                               .a_scale = static_cast<float>(image_scale * scale),
                               .b_scale = scale})
                 .difference2;
    });
    return sum;
  }

  /// One for each time segment.
  [[nodiscard]] std::vector<PointSpread> point_spreads(const Context& context) const {
    if (model_->segments == nullptr) return {encoding_->point_spread(context, nullptr)};
    std::vector<PointSpread> spreads;
    spreads.reserve(model_->segments->count());
    for (Index segment = 0; segment < model_->segments->count(); ++segment)
      spreads.push_back(encoding_->point_spread(context, model_->segments->weights(context, segment).data()));
    return spreads;
  }

 private:
  /// Calls use(first coil, coils, their samples).
  template <class Use>
  void for_each_group(const Context& context, const Use& use) const {
    const Index all = model_->problem->coils;
    for (Index first = 0; first < all; first += encoding_->members_at_once()) {
      context.report("transforming", first, all);
      const Index coils = std::min(encoding_->members_at_once(), all - first);
      use(first, coils, Input<Complex64>(context, range_of(kspace_, first, coils)).data());
    }
  }

  const Model* model_;
  View<const Complex64> kspace_;
  std::unique_ptr<Encoding> encoding_;
};

void add_to(const Context& context, std::optional<PointSpread>& sum, const PointSpread& spread,
            float weight) {
  if (!sum) sum = spread.zeros_like(context);
  run(context, Modulate{.in = spread.blocks().data(),
                        .length = spread.blocks().size(),
                        .factor = {weight, 0},
                        .out = sum->blocks().data(),
                        .adds = true});
}

/// Turns each frame's point-spread functions into terms of the normal operator.
class TermBuilder {
 public:
  explicit TermBuilder(const Model& model) : model_(&model) {
    const Problem& problem = *model.problem;
    if (!problem.shares_trajectory && count_kernels(problem, model.basis) < problem.frames)
      pairings_ = model.basis->pairings();
    sums_.resize(pairings_.size() * count_segments(model));
  }

  void add(const Context& context, Index frame, Index segment, const PointSpread& spread) {
    if (model_->problem->shares_trajectory) {
      // An orthonormal basis then leaves the coefficients as independent as frames are.
      const fft::Convolution<float> shared = convolution(context, spread);
      for (Index unknown = 0; unknown < model_->unknowns(); ++unknown)
        keep(shared, {{.unknown = unknown}}, segment);
    } else if (pairings_.empty()) {
      keep(convolution(context, spread), shares_of(*model_, frame), segment);
    }
    for (Index i = 0; i < std::ssize(pairings_); ++i)
      add_to(context, sums_[(segment * std::ssize(pairings_)) + i], spread, pairings_[i].weights[frame]);
  }

  std::vector<Term> finish(const Context& context) {
    for (Index i = 0; i < std::ssize(sums_); ++i) {
      if (const auto sum = std::exchange(sums_[i], std::nullopt))
        keep(convolution(context, *sum), pairings_[i % pairings_.size()].shares, i / std::ssize(pairings_));
    }
    return std::move(terms_);
  }

 private:
  [[nodiscard]] fft::Convolution<float> convolution(const Context& context, const PointSpread& spread) const {
    return spread.normal_operator(context, 1 / model_->maps->power());
  }
  void keep(const fft::Convolution<float>& convolution, const std::vector<Share>& shares, Index segment) {
    terms_.push_back(
        {.convolution = convolution,
         .shares = shares,
         .phase = model_->segments != nullptr ? model_->segments->pixel_phase(segment, -1) : PhaseRamp{}});
  }

  const Model* model_;
  std::vector<Pairing> pairings_;
  std::vector<std::optional<PointSpread>> sums_;
  std::vector<Term> terms_;
};

}  // namespace

double Model::data_scale() const {
  return kspace->scale() * std::exp2(-std::round(std::log2(maps->power()) / 2));
}

Index count_kernels(const Problem& problem, const Basis* basis) {
  if (problem.shares_trajectory) return 1;
  return basis != nullptr ? std::min(problem.frames, basis->pairing_count()) : problem.frames;
}

System assemble(const Context& context, const Model& model) {
  const Problem& problem = *model.problem;
  const Index size = model.image_size();
  const Index distinct_frames = problem.shares_trajectory ? 1 : problem.frames;
  const bool mixes = model.basis != nullptr;
  const Index count = model.unknowns() * size;
  const auto right_side = mixes ? Buffer<Cfloat>::zeros(context, count) : Buffer<Cfloat>(context, count);
  const Buffer<Cfloat> image(context, mixes ? size : 0);
  std::optional<PointSpread> mean_spread;
  Index samples = 0;
  bool gaps_at_centre = false;
  TermBuilder terms(model);
  Frame frame(model);
  for (Index index = 0; index < problem.frames; ++index) {
    frame.open(context, index);
    samples += frame.encoding().samples();
    if (index == 0) gaps_at_centre = frame.encoding().has_gaps_at_centre(context);
    frame.adjoint(context, nullptr, static_cast<float>(model.data_scale()),
                  mixes ? image.data() : right_side.data() + (index * size));
    if (mixes) spread_over(context, image.data(), shares_of(model, index), {}, size, 1, right_side.data());
    if (index < problem.frames - distinct_frames) continue;

    // The transform frees its memory before the kernels take theirs.
    std::vector<PointSpread> spreads = frame.point_spreads(context);
    frame.close();
    for (; !spreads.empty(); spreads.pop_back()) {
      terms.add(context, index, std::ssize(spreads) - 1, spreads.back());
      if (!problem.trajectory) continue;
      if (distinct_frames * count_segments(model) == 1) {
        mean_spread = spreads.back();
      } else {
        add_to(context, mean_spread, spreads.back(), 1 / static_cast<float>(distinct_frames));
      }
    }
  }
  return {.normal = {terms.finish(context), problem, *model.maps, model.unknowns(), model.budget.batch},
          .right_side = right_side,
          .mean_spread = std::move(mean_spread),
          .samples = samples,
          .density = static_cast<double>(samples) / static_cast<double>(problem.frames * problem.pixels()),
          .gaps_at_centre = gaps_at_centre};
}

Gridded grid(const Context& context, const Model& model) {
  const Index size = model.image_size();
  const float scale = model.kspace->scale();
  Gridded result{.images = {context, model.problem->frames * size}};
  Frame frame(model);
  Buffer<float> weights;
  for (Index index = 0; index < model.problem->frames; ++index) {
    frame.open(context, index);
    result.samples += frame.encoding().samples();
    if (index == 0 || !model.problem->shares_trajectory)
      weights = frame.encoding().density_compensation(context);
    Cfloat* const image = result.images.data() + (index * size);
    frame.adjoint(context, weights.data(), scale, image);
    run(context, FinishGridding{.image = image,
                                .balance = model.maps != nullptr ? model.maps->balance() : nullptr,
                                .pixels = size,
                                .scale = static_cast<float>(
                                    1 / (scale * (model.maps != nullptr ? model.maps->power() : 1)))});
  }
  return result;
}

double misfit(const Context& context, const Model& model, const Cfloat* unknowns) {
  const Buffer<Cfloat> image(context, model.image_size());
  const float scale = model.kspace->scale();
  double sum = 0;
  Frame frame(model);
  for (Index index = 0; index < model.problem->frames; ++index) {
    frame.open(context, index);
    gather_from(context, unknowns, shares_of(model, index), {}, image.size(), 1, image.data());
    sum += frame.misfit(context, image.data(), model.result_scale(), scale);
  }
  return sum / scale / scale;
}

}  // namespace lanewise::mri
