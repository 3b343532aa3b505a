#include "lanewise/nudft.hpp"

#include <cmath>
#include <mutex>
#include <tuple>

#include "core/fork.hpp"
#include "core/require.hpp"
#include "core/workspace.hpp"
#include "lanes/staging.hpp"
#include "nudft/direct_sum.hpp"
#include "nudft/factored_sum.hpp"
#include "nudft/geometry.hpp"
#include "nudft/point_spread.hpp"
#include "nufft/operator.hpp"

namespace lanewise {

class Nudft::State {
 public:
  template <class T>
  using In = View<const std::complex<T>>;
  template <class T>
  using Out = View<std::complex<T>>;

  template <class T>
  static std::shared_ptr<State> make(const View<const T>& trajectory, const Shape& shape,
                                     const NudftOptions& options, const Execution& execution) {
    const double samples = static_cast<double>(trajectory.size()) /
                           static_cast<double>(trajectory.rank() > 0 ? trajectory.shape.back() : 1);
    const double seconds_per_pair =
        options.positions || options.field_map ? nudft::direct_pair_seconds : nudft::factored_pair_seconds;
    const double seconds = seconds_per_pair * samples * static_cast<double>(element_count(shape));
    const Context context(execution, choose_device(execution, {trajectory.device}, seconds));
    return std::make_shared<State>(context, nudft::Geometry(context, trajectory, shape, options), shape);
  }

  /// Waits for the device, so that later calls may use any stream.
  State(const Context& context, const nudft::Geometry& geometry, Shape shape)
      : device_(context.device()),
        target_(context.target()),
        image_shape_(std::move(shape)),
        sample_shape_(geometry.sample_shape),
        image_(geometry.image),
        on_grid_(geometry.on_grid),
        scale_(1 / std::sqrt(element_count(image_shape_))),
        samples_(context, geometry.samples) {
    if (!geometry.basis.empty()) basis_ = {context, geometry.basis};
    if (geometry.voxels.empty()) {
      require_memory(context, nudft::FactoredSum::bytes_needed(target_, image_, samples_.count()),
                     "the exact sum");
      factored_.emplace(context, samples_, image_, scale_);
    } else {
      voxels_ = {context, geometry.voxels};
    }
    context.synchronize();
  }

  [[nodiscard]] Device device() const { return device_; }
  [[nodiscard]] const Shape& image_shape() const { return image_shape_; }
  [[nodiscard]] const Shape& sample_shape() const { return sample_shape_; }
  [[nodiscard]] Shape kernel_shape() const { return doubled(image_shape_); }

  template <class T>
  void forward(const In<T>& image, const Out<T>& samples, const Execution& execution) const {
    const Index members =
        nufft::count_batch("the image", image.shape, image_shape_, samples.shape, sample_shape_);
    staged(image, samples, execution, [&](const Context& context, const Complex<T>* in, Complex<T>* out) {
      to_samples(context, in, out, members);
    });
  }

  template <class T>
  void adjoint(const In<T>& samples, const Out<T>& image, const Execution& execution) const {
    const Index members =
        nufft::count_batch("the k-space", samples.shape, sample_shape_, image.shape, image_shape_);
    staged(samples, image, execution, [&](const Context& context, const Complex<T>* in, Complex<T>* out) {
      to_images(context, in, out, members);
    });
  }

  template <class T>
  void normal(const In<T>& image, const Out<T>& result, const Execution& execution) const {
    const Index members =
        nufft::count_batch("the image", image.shape, image_shape_, result.shape, image_shape_);
    staged(image, result, execution, [&](const Context& context, const Complex<T>* in, Complex<T>* out) {
      if (factored_ && image_[2] <= fft::max_convolution_length) {
        const fft::Convolution<T>& planned = convolution<T>(context);
        workspace_.use(context, [&](Buffer<std::byte>& workspace) {
          planned.apply(context, {.image = in, .result = out, .images = members}, workspace);
        });
        return;
      }
      const Buffer<Complex<T>> values(context, members * samples_.count());
      to_samples(context, in, values.data(), members);
      to_images(context, values.data(), out, members);
    });
  }

  template <class T>
  void toeplitz_kernel(const Out<T>& kernel, const Execution& execution) const {
    require(factored_.has_value(), "with positions or a field map the normal operator is no convolution");
    require(kernel.shape == kernel_shape(), "the output has shape {}; expected {}", kernel.shape,
            kernel_shape());
    const Context context(execution, device_, target_);
    require_memory(context, nudft::FactoredSum::bytes_needed(target_, doubled(image_), samples_.count()),
                   "the Toeplitz kernel");
    const Output<std::complex<T>> out(context, kernel);
    const auto power = nudft::basis_power<T>(context, basis_.data(), samples_.count());
    nudft::FactoredSum(context, samples_, doubled(image_), scale_ * scale_)
        .adjoint(context, power.data(), out.data(), 1);
    out.deliver(context);
  }

 private:
  template <class Lengths>
  static Lengths doubled(Lengths lengths) {
    for (Index& length : lengths) length *= length > 1 ? 2 : 1;
    return lengths;
  }

  template <class T, class Work>
  void staged(const In<T>& from, const Out<T>& to, const Execution& execution, const Work& work) const {
    const Context context(execution, device_, target_);
    if (to.size() == 0) return;
    const Input<std::complex<T>> in(context, from);
    const Output<std::complex<T>> out(context, to, overlap(from, to));
    work(context, in.data(), out.data());
    out.deliver(context);
  }

  template <class T>
  void weigh(const Context& context, const Complex<T>* in, Complex<T>* out, Index members,
             bool conjugate) const {
    run(context, nudft::Weigh<T>{.in = in,
                                 .members = members,
                                 .count = samples_.count(),
                                 .factors = basis_.data(),
                                 .conjugate = conjugate,
                                 .out = out});
  }

  template <class T>
  void to_samples(const Context& context, const Complex<T>* images, Complex<T>* values, Index members) const {
    if (factored_) {
      factored_->forward(context, images, values, members);
    } else {
      nudft::sum_directly(context, voxels_.points(), samples_.points(), true, scale_, images, values,
                          members);
    }
    if (basis_.size() > 0) weigh(context, values, values, members, false);
  }

  template <class T>
  void to_images(const Context& context, const Complex<T>* values, Complex<T>* images, Index members) const {
    Buffer<Complex<T>> weighted;
    if (basis_.size() > 0) {
      weighted = {context, members * samples_.count()};
      weigh(context, values, weighted.data(), members, true);
      values = weighted.data();
    }
    if (factored_) {
      factored_->adjoint(context, values, images, members);
    } else {
      nudft::sum_directly(context, samples_.points(), voxels_.points(), false, scale_, values, images,
                          members);
    }
  }

  template <class T>
  const fft::Convolution<T>& convolution(const Context& context) const {
    const std::scoped_lock lock(mutex_);
    auto& kept = std::get<std::optional<fft::Convolution<T>>>(convolutions_);
    if (!kept) {
      const auto shape = nufft::PointSpread<T>::normal_shape(target_, image_, on_grid_);
      require_memory(context, fft::Convolution<T>::bytes_needed(target_, shape, 1), "the normal operator");
      kept =
          nudft::point_spread<T>(context, samples_, basis_.data(), image_, on_grid_).normal_operator(context);
      context.synchronize();
    }
    return *kept;
  }

  Device device_;
  Target target_;
  Shape image_shape_;
  Shape sample_shape_;
  Extent image_;
  std::array<bool, 3> on_grid_;
  double scale_;
  nudft::PointSet samples_;
  Buffer<Complex<double>> basis_;
  /// One or the other.
  std::optional<nudft::FactoredSum> factored_;
  nudft::PointSet voxels_;
  SharedWorkspace workspace_;
  mutable CacheMutex mutex_;
  mutable std::tuple<std::optional<fft::Convolution<float>>, std::optional<fft::Convolution<double>>>
      convolutions_;
};

Nudft::Nudft(const View<const float>& trajectory, const Shape& shape, const NudftOptions& options,
             const Execution& execution)
    : state_(State::make(trajectory, shape, options, execution)) {}

Nudft::Nudft(const View<const double>& trajectory, const Shape& shape, const NudftOptions& options,
             const Execution& execution)
    : state_(State::make(trajectory, shape, options, execution)) {}

void Nudft::forward(const State::In<float>& image, const State::Out<float>& samples,
                    const Execution& execution) const {
  state_->forward(image, samples, execution);
}

void Nudft::forward(const State::In<double>& image, const State::Out<double>& samples,
                    const Execution& execution) const {
  state_->forward(image, samples, execution);
}

void Nudft::adjoint(const State::In<float>& samples, const State::Out<float>& image,
                    const Execution& execution) const {
  state_->adjoint(samples, image, execution);
}

void Nudft::adjoint(const State::In<double>& samples, const State::Out<double>& image,
                    const Execution& execution) const {
  state_->adjoint(samples, image, execution);
}

void Nudft::normal(const State::In<float>& image, const State::Out<float>& result,
                   const Execution& execution) const {
  state_->normal(image, result, execution);
}

void Nudft::normal(const State::In<double>& image, const State::Out<double>& result,
                   const Execution& execution) const {
  state_->normal(image, result, execution);
}

void Nudft::toeplitz_kernel(const State::Out<float>& kernel, const Execution& execution) const {
  state_->toeplitz_kernel(kernel, execution);
}

void Nudft::toeplitz_kernel(const State::Out<double>& kernel, const Execution& execution) const {
  state_->toeplitz_kernel(kernel, execution);
}

const Shape& Nudft::image_shape() const {
  return state_->image_shape();
}

const Shape& Nudft::sample_shape() const {
  return state_->sample_shape();
}

Shape Nudft::kernel_shape() const {
  return state_->kernel_shape();
}

Device Nudft::device() const {
  return state_->device();
}

}  // namespace lanewise
