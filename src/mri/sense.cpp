#include <algorithm>

#include "core/require.hpp"
#include "lanewise/mri.hpp"
#include "mri/coils.hpp"
#include "mri/encoding.hpp"
#include "nufft/operator.hpp"

namespace lanewise::mri {
namespace {

Shape image_shape_of(const View<const Complex64>& maps) {
  require(maps.rank() >= 2 && maps.shape[0] > 0, "the maps have shape {}; expected (coil, *size)",
          maps.shape);
  return {maps.shape.begin() + 1, maps.shape.end()};
}

}  // namespace

struct Sense::State {
  State(const Context& context, const View<const float>& trajectory, const View<const Complex64>& given_maps,
        const NufftOptions& options)
      : transform(context, trajectory, image_shape_of(given_maps), options),
        maps(to_buffer(context, given_maps)),
        coils(given_maps.shape[0]),
        pixels(maps.size() / coils),
        samples(transform.plan().points().count),
        kspace_shape(transform.sample_shape()) {
    kspace_shape.insert(kspace_shape.begin(), coils);
    // Refuses maps that are not finite, and waits for the copy.
    const CoilData checked(context, view_of<Complex64>(context, maps.data(), given_maps.shape), "the maps");
  }

  nufft::Operator<float> transform;
  Buffer<Cfloat> maps;
  Index coils;
  Index pixels;
  Index samples;
  Shape kspace_shape;
};

Sense::Sense(const View<const float>& trajectory, const View<const Complex64>& maps,
             const NufftOptions& options, const Execution& execution) {
  const Context context(execution, choose_device(execution, {maps.device, trajectory.device}));
  state_ = std::make_shared<State>(context, trajectory, maps, options);
}

void Sense::forward(const View<const Complex64>& image, const View<Complex64>& kspace,
                    const Execution& execution) const {
  const State& state = *state_;
  const Index images =
      nufft::count_batch("the image", image.shape, image_shape(), kspace.shape, kspace_shape());
  const Context context = state.transform.enter(execution);
  const Input<Complex64> in(context, image);
  const Output<Complex64> out(context, kspace, overlap(image, kspace));
  const Index group = std::min(state.coils, state.transform.plan().members_at_once());
  const Buffer<Cfloat> coil_images(context, group * state.pixels);
  for (Index i = 0; i < images; ++i) {
    for (Index first = 0; first < state.coils; first += group) {
      const Index coils = std::min(group, state.coils - first);
      run(context, MultiplyCoils{.in = state.maps.data() + (first * state.pixels),
                                 .coils = coils,
                                 .pixels = state.pixels,
                                 .image = in.data() + (i * state.pixels),
                                 .out = coil_images.data()});
      state.transform.plan().forward(context, coil_images.data(),
                                     out.data() + (((i * state.coils) + first) * state.samples), coils);
    }
  }
  out.deliver(context);
}

void Sense::adjoint(const View<const Complex64>& kspace, const View<Complex64>& image,
                    const Execution& execution) const {
  const State& state = *state_;
  const Index images =
      nufft::count_batch("the k-space", kspace.shape, kspace_shape(), image.shape, image_shape());
  const Context context = state.transform.enter(execution);
  const Input<Complex64> in(context, kspace);
  const Output<Complex64> out(context, image, overlap(kspace, image));
  for (Index i = 0; i < images; ++i) {
    for_each_coil_image(context, state.transform.plan(), in.data() + (i * state.coils * state.samples),
                        state.coils, nullptr, [&](Index first, Index coils, const Cfloat* coil_images) {
                          run(context, CombineCoils{.images = coil_images,
                                                    .maps = state.maps.data() + (first * state.pixels),
                                                    .coils = coils,
                                                    .pixels = state.pixels,
                                                    .scale = 1,
                                                    .first = first == 0,
                                                    .sum = out.data() + (i * state.pixels)});
                        });
  }
  out.deliver(context);
}

void Sense::normal(const View<const Complex64>& image, const View<Complex64>& result,
                   const Execution& execution) const {
  state_->transform.normal(state_->transform.enter(execution), image, result, state_->maps.data(),
                           state_->coils);
}

const Shape& Sense::image_shape() const {
  return state_->transform.image_shape();
}

const Shape& Sense::kspace_shape() const {
  return state_->kspace_shape;
}

Device Sense::device() const {
  return state_->transform.device();
}

}  // namespace lanewise::mri
