#include "mri/joint_estimate.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "linalg/cg.hpp"
#include "mri/joint_kernels.hpp"

namespace lanewise::mri {
namespace {

/// The square root of the number of pixels for which the weights were chosen. Other sizes are scaled to it.
constexpr double model_width = 48;

/// The samples to a cell near the centre of k-space, or 0 if a shifted object would give the same samples
/// there. Both show in what the normal operator makes of a blob.
double central_density(const Context& context, const fft::Convolution<float>& normal, const Extent& extent) {
  // In fields of view. Its spectrum has a standard deviation of 3 cells.
  constexpr double blob_width = 1 / (6 * std::numbers::pi);
  constexpr double least_density = 0.05;
  constexpr double most_alias = 0.8;
  std::vector<Cfloat> blob(volume(extent));
  for (Index i = 0; i < volume(extent); ++i) {
    const auto place = [&](Index cell, int axis) {
      const Index offset = (cell % extent[axis]) - (extent[axis] / 2);
      return static_cast<double>(offset) / static_cast<double>(extent[axis]) / blob_width;
    };
    const double radius =
        std::hypot(place(i / extent[2] / extent[1], 0), place(i / extent[2], 1), place(i, 2));
    blob[i].re = static_cast<float>(std::exp(-radius * radius / 2));
  }
  const Buffer<Cfloat> image(context, blob);
  const Buffer<Cfloat> result(context, image.size());
  Buffer<std::byte> workspace;
  normal.apply(context, {.image = image.data(), .result = result.data()}, workspace);
  const std::vector<Cfloat> seen = result.to_host(context);
  float peak = 0;
  float alias = 0;
  for (std::size_t i = 0; i < seen.size(); ++i) {
    float& most = blob[i].re > 0.05F ? peak : alias;
    most = std::max(most, std::sqrt(norm(seen[i])));
  }
  return peak >= least_density && alias <= most_alias * peak ? peak : 0;
}

/// Coils as short Fourier series, whose higher terms are weighted down. Their period is longer than the field
/// of view, since a coil need not be alike at opposite edges.
class SmoothCoils {
 public:
  SmoothCoils(const Context& context, const Extent& extent) {
    constexpr Index most_terms = 21;
    constexpr double bandwidth = 5;
    std::array<fft::LineSpec, 3> expand;
    std::array<fft::LineSpec, 3> contract;
    for (int axis = 0; axis < 3; ++axis) {
      const auto pixels = static_cast<int>(extent[axis]);
      if (pixels == 1) continue;
      const auto length = static_cast<int>(fft::next_fast_length(3 * pixels / 2));
      const auto terms = static_cast<int>(std::min<Index>(most_terms, pixels));
      std::vector<double> weights;
      for (int term = -(terms / 2); term < terms - (terms / 2); ++term) {
        const double cycles = static_cast<double>(term) * pixels / length / bandwidth;
        weights.push_back(std::pow(1 + (cycles * cycles), -8) / std::sqrt(length));
      }
      if (axis == 2) {
        for (double& weight : weights) weight *= std::sqrt(volume(extent)) / model_width;
      }
      expand[axis] = {.length = length,
                      .sign = fft::Sign::plus,
                      .inputs = terms,
                      .outputs = pixels,
                      .in_centre = terms / 2,
                      .out_centre = pixels / 2,
                      .in_scale = weights};
      contract[axis] = {.length = length,
                        .inputs = pixels,
                        .outputs = terms,
                        .in_centre = pixels / 2,
                        .out_centre = terms / 2,
                        .out_scale = weights};
      terms_ *= terms;
    }
    expand_ = {context, expand};
    contract_ = {context, contract};
  }

  /// Of each coil.
  [[nodiscard]] Index terms() const { return terms_; }
  void expand(const Context& context, Index count, const Cfloat* series, Cfloat* coils) const {
    expand_.apply(context, count, series, coils);
  }
  /// The adjoint. It overwrites `coils`.
  void contract(const Context& context, Index count, Cfloat* coils, Cfloat* series) const {
    contract_.apply(context, count, coils, series);
  }

 private:
  Index terms_ = 1;
  fft::VolumeTransform<float> expand_;
  fft::VolumeTransform<float> contract_;
};

/// The unknowns are the image, followed by each coil's series.
class JointModel {
 public:
  JointModel(const Context& context, const fft::Convolution<float>& normal, const Extent& extent, Index count)
      : context_(&context),
        normal_(&normal),
        smooth_(context, extent),
        count_(count),
        pixels_(volume(extent)),
        coils_(context, count * pixels_),
        products_(context, count * pixels_),
        seen_(context, count * pixels_) {
    std::vector<Cfloat> start(pixels_ + (count * smooth_.terms()));
    std::fill_n(start.begin(), pixels_, Cfloat{static_cast<float>(model_width / std::sqrt(pixels_)), 0});
    unknowns_ = {context, start};
  }

  /// The model of each coil's image.
  const Buffer<Cfloat>& coil_images() {
    smooth_.expand(*context_, count_, unknowns_.data() + pixels_, coils_.data());
    run(*context_, MultiplyFactors{.image = unknowns_.data(),
                                   .coils = coils_.data(),
                                   .count = count_,
                                   .pixels = pixels_,
                                   .out = products_.data()});
    return products_;
  }

  /// One step of Gauss and Newton's method towards `gridded` · `scale`, with `penalty` on the unknowns' norm.
  void improve(const Cfloat* gridded, float scale, float penalty) {
    const Context& context = *context_;
    const Index size = unknowns_.size();
    const Buffer<Cfloat> right(context, size);
    convolve(coil_images().data());
    run(context, BlendValues{.a = scale, .x = gridded, .b = -1, .y = seen_.data(), .length = seen_.size()});
    pull_back(right.data());
    run(context,
        BlendValues{.a = -penalty, .x = unknowns_.data(), .b = 1, .y = right.data(), .length = size});

    const linalg::LinearOperator<float> linearised = [&](const float* in, float* out, const int* /*skip*/) {
      const auto* step = reinterpret_cast<const Cfloat*>(in);
      auto* result = reinterpret_cast<Cfloat*>(out);
      smooth_.expand(context, count_, step + pixels_, products_.data());
      run(context, MultiplyFactors{.image = step,
                                   .coils = coils_.data(),
                                   .other_image = unknowns_.data(),
                                   .other_coils = products_.data(),
                                   .count = count_,
                                   .pixels = pixels_,
                                   .out = products_.data()});
      convolve(products_.data());
      pull_back(result);
      run(context, BlendValues{.a = penalty, .x = step, .b = 1, .y = result, .length = size});
    };
    const auto step = linalg::conjugate_gradients<float>(context, linearised, {}, &right.data()->re, 2 * size,
                                                         {.iterations = 60, .tolerance = 0.1});
    run(context, BlendValues{.a = 1,
                             .x = reinterpret_cast<const Cfloat*>(step.x.data()),
                             .b = 1,
                             .y = unknowns_.data(),
                             .length = size});
  }

 private:
  void convolve(const Cfloat* images) {
    normal_->apply(*context_, {.image = images, .result = seen_.data(), .images = count_}, workspace_);
  }

  /// The adjoint of the model's derivative, applied to `seen_`.
  void pull_back(Cfloat* result) const {
    run(*context_, SplitIntoFactors{.image = unknowns_.data(),
                                    .coils = coils_.data(),
                                    .count = count_,
                                    .pixels = pixels_,
                                    .values = seen_.data(),
                                    .image_out = result});
    smooth_.contract(*context_, count_, seen_.data(), result + pixels_);
  }

  const Context* context_;
  const fft::Convolution<float>* normal_;
  SmoothCoils smooth_;
  Index count_;
  Index pixels_;
  Buffer<Cfloat> unknowns_;
  Buffer<Cfloat> coils_;
  Buffer<Cfloat> products_;
  Buffer<Cfloat> seen_;
  Buffer<std::byte> workspace_;
};

}  // namespace

Buffer<Cfloat> estimate_coil_images(const Context& context, const nufft::PointSpread<float>& point_spread,
                                    const Extent& extent, const Buffer<Cfloat>& gridded) {
  constexpr int steps = 18;
  constexpr double data_norm = 100;
  const double density = central_density(context, point_spread.normal_operator(context), extent);
  double power = 0;
  for (const Cfloat value : gridded.to_host(context)) power += norm(Complex<double>{value.re, value.im});
  if (density == 0 || power == 0) return {};

  const fft::Convolution<float> normal = point_spread.normal_operator(context, 1 / density);
  JointModel model(context, normal, extent, gridded.size() / volume(extent));
  // The penalty starts high, where the problem is nearly convex.
  for (int step = 0; step < steps; ++step) {
    model.improve(gridded.data(), static_cast<float>(data_norm / std::sqrt(power)), std::ldexp(1.0F, -step));
  }
  return model.coil_images();
}

}  // namespace lanewise::mri
