#include "mri/priors.hpp"

#include <algorithm>
#include <cmath>

#include "core/require.hpp"
#include "mri/layout.hpp"

namespace lanewise::mri {
namespace {

constexpr int wavelet_levels = 2;
/// Each level's threshold over the finer one's.
constexpr float wavelet_decay = 0.35F;

Lattice space_of(const Problem& problem, Index images) {
  return {.count = images,
          .extent = problem.image,
          .axes = problem.image[0] > 1 ? Lattice::in_volume : Lattice::in_plane};
}

/// Arrays of the lattice's size.
Index scratch_arrays(int rank, bool is_wavelet) {
  return is_wavelet ? (1 << rank) + wavelet_levels - 1 : rank;
}

Buffer<float> edge_weights(const Context& context, const Problem& problem,
                           const View<const Complex64>& reference, double threshold) {
  const Index pixels = problem.pixels();
  const CoilData given(context, with_axis(reference, 0, 1, 0), "the reference");
  require(!given.all_zero, "the reference is zero everywhere");
  const Buffer<Cfloat> power(context, pixels);
  run(context, CombineCoils{.images = given.values.data(),
                            .maps = nullptr,
                            .coils = 1,
                            .pixels = pixels,
                            .scale = given.scale,
                            .first = true,
                            .sum = power.data()});
  const Lattice lattice = space_of(problem, 1);
  const Buffer<float> weights(context, lattice.rank() * pixels);
  const double largest = std::sqrt(find_largest(context, power.data(), pixels));
  run(context, WeighEdges{.lattice = lattice,
                          .power = power.data(),
                          .edge = static_cast<float>(threshold * largest),
                          .weights = weights.data()});
  return weights;
}

}  // namespace

double Priors::arrays_needed(const ReconstructionOptions& options, const Problem& problem) {
  Index state = 0;
  Index scratch = 0;
  const auto count = [&](int rank, bool is_wavelet) {
    state += is_wavelet ? 2 : rank;
    scratch = std::max(scratch, scratch_arrays(rank, is_wavelet));
  };
  const int rank = space_of(problem, 1).rank();
  if (!is_quadratic(options.regulariser)) count(rank, options.regulariser == Regulariser::wavelet);
  if (options.time_regulariser != TimeRegulariser::none)
    count(1, options.time_regulariser == TimeRegulariser::wavelet);
  // With a split, the solver also holds the sum of its steps.
  return static_cast<double>(state + scratch + (state > 0 ? 1 : 0)) + (options.reference ? rank / 2.0 : 0);
}

Priors::Priors(const Context& context, const Model& model, const ReconstructionOptions& options,
               const Lambdas& lambdas, double level)
    : model_(&model) {
  const Problem& problem = *model.problem;
  const Lattice space = space_of(problem, model.unknowns() * model.maps->sets());
  if (options.reference) {
    smoothings_.push_back(
        {.lattice = space,
         .weights = edge_weights(context, problem, *options.reference, options.edge_threshold),
         .scale = static_cast<float>(lambdas.space)});
  } else if (options.regulariser == Regulariser::l2) {
    diagonal_ = static_cast<float>(lambdas.space);
  } else {
    add_split(context, space, options.regulariser == Regulariser::wavelet, lambdas.space, level);
  }
  if (options.time_regulariser != TimeRegulariser::none) {
    add_split(context,
              {.count = 1, .extent = {problem.frames, 1, model.image_size()}, .axes = Lattice::in_time},
              options.time_regulariser == TimeRegulariser::wavelet, lambdas.time, level);
  }
}

void Priors::add_split(const Context& context, const Lattice& lattice, bool is_wavelet, double lambda,
                       double level) {
  if (lambda == 0 || level == 0) return;
  // The step size: ADMM is quickest when the threshold is about this share of the image's level.
  const double in_space = is_wavelet ? 0.1 : 0.3;
  const double share = lattice.axes == Lattice::in_time ? 0.2 : in_space;
  const Index size = lattice.size();
  Split split{.lattice = lattice,
              .penalty = static_cast<float>(lambda / share),
              .threshold = static_cast<float>(share * level),
              .v = Buffer<Cfloat>::zeros(context, (is_wavelet ? 1 : lattice.rank()) * size),
              .u = Buffer<Cfloat>::zeros(context, is_wavelet ? size : 0)};
  if (const Index needed = scratch_arrays(lattice.rank(), is_wavelet) * size; scratch_.size() < needed) {
    scratch_ = {};
    scratch_ = {context, needed};
  }
  if (is_wavelet) {
    diagonal_ += split.penalty;
  } else {
    smoothings_.push_back({.lattice = lattice, .weights = {}, .scale = split.penalty});
  }
  (is_wavelet ? wavelets_ : variations_).push_back(std::move(split));
}

float Priors::curvature_in_space() const {
  float sum = diagonal_;
  for (const Smoothing& term : smoothings_) {
    if (term.lattice.axes != Lattice::in_time)
      sum += 2 * static_cast<float>(term.lattice.rank()) * term.scale;
  }
  return sum;
}

float Priors::penalty_in_time() const {
  return !smoothings_.empty() && smoothings_.back().lattice.axes == Lattice::in_time
             ? smoothings_.back().scale
             : 0;
}

void Priors::add_differences(const Context& context, const Cfloat* x, Cfloat* out) const {
  for (const Smoothing& term : smoothings_) {
    run(context, AddLaplacian{.lattice = term.lattice,
                              .x = x,
                              .weights = term.weights.data(),
                              .scale = term.scale,
                              .out = out});
  }
  if (!smoothings_.empty()) keep_to_support(context, out);
}

void Priors::update(const Context& context, const Cfloat* x, float relaxation, Cfloat* residual) const {
  for (const Split& split : variations_) {
    run(context, ShrinkDifferences{.lattice = split.lattice,
                                   .x = x,
                                   .threshold = split.threshold,
                                   .relaxation = relaxation,
                                   .v = split.v.data(),
                                   .change = scratch_.data()});
    run(context, AddDivergence{.lattice = split.lattice,
                               .differences = scratch_.data(),
                               .scale = split.penalty,
                               .out = residual});
  }
  for (const Split& split : wavelets_) {
    run(context, RelaxSplit{.count = split.v.size(),
                            .x = x,
                            .u = split.u.data(),
                            .relaxation = relaxation,
                            .scale = split.penalty,
                            .v = split.v.data(),
                            .out = residual});
    clip_wavelets(context, split);
    run(context, Modulate{.in = split.u.data(),
                          .length = split.u.size(),
                          .factor = {-2 * split.penalty, 0},
                          .out = residual,
                          .adds = true});
  }
  keep_to_support(context, residual);
}

/// u ← Wᴴ clip(W v), for the undecimated transform W. Taking it from v is soft thresholding, averaged over
/// every shift of the wavelets' grid, which is itself the proximal map of a convex function.
void Priors::clip_wavelets(const Context& context, const Split& split) const {
  const Index size = split.lattice.size();
  const auto smoothed = [&](int level) {
    return level == 0 ? split.v.data() : scratch_.data() + ((level - 1) * size);
  };
  for (int level = 0; level + 1 < wavelet_levels; ++level) {
    run(context, HaarSmooth{.lattice = split.lattice,
                            .step = Index{1} << level,
                            .fine = smoothed(level),
                            .coarse = smoothed(level + 1)});
  }
  for (int level = wavelet_levels - 1; level >= 0; --level) {
    run(context, HaarClip{.lattice = split.lattice,
                          .step = Index{1} << level,
                          .fine = smoothed(level),
                          .coarse = level + 1 < wavelet_levels ? split.u.data() : nullptr,
                          .threshold = split.threshold * std::pow(wavelet_decay, static_cast<float>(level)),
                          .corners = smoothed(wavelet_levels),
                          .out = split.u.data()});
  }
}

void Priors::keep_to_support(const Context& context, Cfloat* values) const {
  if (model_->maps->support() == nullptr) return;
  run(context, Modulate{.in = values,
                        .rows = model_->unknowns(),
                        .length = model_->image_size(),
                        .weights = model_->maps->support(),
                        .out = values});
}

}  // namespace lanewise::mri
