#include "mri/preconditioner.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace lanewise::mri {

Preconditioner::Preconditioner(const Context& context, const Model& model, System& system,
                               const Priors* priors)
    : Preconditioner(model, system) {
  if (!system.mean_spread) return;
  // Frequencies with fewer samples than this are amplified no further. A split holds down what that lets in.
  const double floor = (priors != nullptr && priors->has_splits() ? 0.3 : 1) * std::min(1.0, system.density);
  const double in_space = priors != nullptr ? priors->curvature_in_space() : 0;
  const double in_time = priors != nullptr ? priors->penalty_in_time() : 0;
  const auto filter = [&](double curvature) {
    return system.mean_spread->density_inverse(context, static_cast<float>(floor),
                                               static_cast<float>(in_space + curvature));
  };
  filter_ = filter(2 * in_time);
  if (in_time == 0) return;

  const Index frames = model.unknowns();
  const Index modes = std::min(most_slow_modes, ceil_div<Index>(frames, 4));
  Matrix cosines(modes, frames);
  for (Index mode = 0; mode < modes; ++mode) {
    const double angle = std::numbers::pi * static_cast<double>(mode) / static_cast<double>(frames);
    slow_filters_.push_back(filter((2 - (2 * std::cos(angle))) * in_time));
    const double size = std::sqrt((mode == 0 ? 1 : 2) / static_cast<double>(frames));
    for (Index frame = 0; frame < frames; ++frame)
      cosines(mode, frame) = static_cast<float>(size * std::cos(angle * (static_cast<double>(frame) + 0.5)));
  }
  const auto to_device = [&](const Matrix& matrix) {
    return to_buffer<Complex64>(context, {matrix.values.data(), {matrix.rows, matrix.columns}});
  };
  to_modes_ = to_device(cosines);
  to_frames_ = to_device(adjoint(cosines));
}

void Preconditioner::apply(const Context& context, const Cfloat* in, Cfloat* out, const int* skip) {
  const Sensitivities& maps = *model_->maps;
  const Index size = model_->image_size();
  const Index images = model_->unknowns() * maps.sets();
  Buffer<std::byte>& workspace = system_->normal.workspace();
  if (filter_ && images == 1 && model_->segments == nullptr) {
    filter_->apply(context, {.image = in, .result = out, .maps = maps.balance(), .skip = skip}, workspace);
    return;
  }
  const auto balance = [&](const Cfloat* from, Cfloat* to) {
    run(context,
        MultiplyCoils{
            .in = from, .coils = model_->unknowns(), .pixels = size, .image = maps.balance(), .out = to});
  };
  if (filter_) {
    // As one batch, since a GPU would idle between the kernels of so many small images.
    auto* const balanced =
        reserve<Cfloat>(context, scratch_, (model_->unknowns() + (2 * std::ssize(slow_filters_))) * size);
    // The filter is for k-space as it lies at the echo.
    const auto turn = [&](Cfloat* values, float sign) {
      if (model_->segments == nullptr) return;
      run(context, Modulate{.in = values,
                            .rows = images,
                            .length = model_->problem->pixels(),
                            .ramp = model_->segments->echo_phase(sign),
                            .out = values});
    };
    balance(in, balanced);
    turn(balanced, -1);
    filter_->apply(context, {.image = balanced, .result = out, .images = images, .skip = skip}, workspace);
    if (!slow_filters_.empty()) correct_slow_modes(context, balanced, out, skip);
    turn(out, 1);
  } else {
    balance(in, out);
  }
  balance(out, out);
}

/// Adds what their own filters make of the slow modes, less what the common one did. Their room follows
/// `balanced`.
void Preconditioner::correct_slow_modes(const Context& context, Cfloat* balanced, Cfloat* out,
                                        const int* skip) {
  const Index size = model_->image_size();
  const Index frames = model_->unknowns();
  const Index count = std::ssize(slow_filters_);
  const auto mix = [&](const Buffer<Cfloat>& matrix, Index rows, const Cfloat* from, Cfloat* to, bool adds) {
    const Index columns = matrix.size() / rows;
    run(context, MixRows{.weights = {.first = matrix.data(), .count = rows, .pitch = columns},
                         .in = {.first = from, .count = columns, .pitch = size},
                         .length = size,
                         .accumulate = adds,
                         .out = to,
                         .out_pitch = size});
  };
  Cfloat* const modes = balanced + (frames * size);
  Cfloat* const filtered = modes + (count * size);
  mix(to_modes_, count, balanced, modes, false);
  for (Index mode = 0; mode < count; ++mode) {
    slow_filters_[mode].apply(context,
                              {.image = modes + (mode * size),
                               .result = filtered + (mode * size),
                               .images = model_->maps->sets(),
                               .skip = skip},
                              system_->normal.workspace());
  }
  mix(to_modes_, count, out, modes, false);
  run(context,
      Modulate{.in = modes, .length = count * size, .factor = {-1, 0}, .out = filtered, .adds = true});
  mix(to_frames_, frames, filtered, out, true);
}

}  // namespace lanewise::mri
