#include "mri/prepare.hpp"

#include <algorithm>
#include <cmath>

#include "core/require.hpp"
#include "mri/coils.hpp"
#include "mri/espirit.hpp"
#include "mri/layout.hpp"
#include "mri/mixing.hpp"

namespace lanewise::mri {
namespace {

// Fewer coils gain little time, and each one that goes costs a highly accelerated scan some of its encoding.
constexpr Index most_uncompressed_coils = 16;
constexpr Index least_virtual_coils = 12;

/// From the scan's coils to those that are solved for, and back. Empty: they are the same.
struct Mixing {
  Matrix forward;
  Matrix back;

  void then(const Context& context, const Matrix& next, const Matrix& undo) {
    back = forward.rows == 0 ? undo : multiply(context, back, undo);
    forward = forward.rows == 0 ? next : multiply(context, next, forward);
  }
};

Matrix covariance_of(const Context& context, const CoilData& data, Index coils, Index length) {
  return covariance(context, {.first = data.values.data(), .count = coils, .pitch = length}, length,
                    data.scale);
}

/// Returns the level of the noise, which whitening keeps, so that the image keeps its units.
std::optional<double> whiten(const Context& context, const View<const Complex64>& given,
                             double variance_ratio, Index coils, Mixing& mixing) {
  const View<const Complex64> noise = with_coil_axis(given, 1);
  require(noise.shape[0] == coils && noise.size() > 0,
          "the noise scan has shape {}; expected (coil, *samples), with the k-space's {} coils", given.shape,
          coils);
  const CoilData data(context, noise, "the noise scan");
  if (data.all_zero) return std::nullopt;
  const Index samples = noise.size() / coils;
  Matrix relative = covariance_of(context, data, coils, samples);
  float variance = 0;
  for (Index coil = 0; coil < coils; ++coil)
    variance += relative(coil, coil).real() / static_cast<float>(coils);
  const double level = std::sqrt(variance) / data.scale;
  // A short noise scan gives a level, but its covariance would do more harm than good.
  if (coils > 1 && samples >= 4 * coils) {
    Matrix whitening = whitening_matrix(context, noise);
    for (Complex64& value : whitening.values) value *= static_cast<float>(level);
    for (Complex64& value : relative.values) value /= variance;
    mixing.then(context, whitening, multiply(context, relative, adjoint(whitening)));
  }
  return level * std::sqrt(variance_ratio);
}

void compress(const Context& context, const Problem& problem, const CoilData& kspace,
              std::optional<Index> wanted, Mixing& mixing) {
  Matrix covariance = covariance_of(context, kspace, problem.coils, problem.samples());
  if (mixing.forward.rows > 0) covariance = mix_covariance(context, mixing.forward, covariance);
  if (!wanted) wanted = std::max(least_virtual_coils, compression_matrix(covariance, {}).rows);
  const Matrix compression = compression_matrix(covariance, {.coils = wanted});
  mixing.then(context, compression, adjoint(compression));
}

/// For `sets` arrays of (coil, length), one after another.
Buffer<Cfloat> mixed(const Context& context, const Matrix& matrix, const Cfloat* values, Index length,
                     Index sets = 1) {
  require_memory(context, sets * matrix.rows * length * Index{sizeof(Cfloat)}, "mixing the coils");
  const Buffer<Cfloat> result(context, sets * matrix.rows * length);
  for (Index set = 0; set < sets; ++set)
    mix_coils(context, matrix, values + (set * matrix.columns * length), length,
              result.data() + (set * matrix.rows * length));
  return result;
}

void point_to(const Context& context, View<const Complex64>& view, const Cfloat* values, Index coils) {
  Shape shape = view.shape;
  shape[0] = coils;
  view = {reinterpret_cast<const Complex64*>(values), shape, context.device()};
}

void apply(const Context& context, const Matrix& matrix, Problem& problem, Preparation& made) {
  const Index pixels = problem.pixels();
  made.mixed_kspace = mixed(context, matrix, made.kspace.values.data(), problem.samples());
  point_to(context, problem.kspace, made.mixed_kspace.data(), matrix.rows);
  made.kspace = {context, problem.kspace, "the k-space"};
  if (problem.calibration) {
    const CoilData lines(context, *problem.calibration, "the calibration lines");
    made.mixed_lines = mixed(context, matrix, lines.values.data(), pixels);
    point_to(context, *problem.calibration, made.mixed_lines.data(), matrix.rows);
  }
  made.maps = {context, std::ssize(problem.maps) * matrix.rows * pixels};
  for (Cfloat* out = made.maps.data(); View<const Complex64>& set : problem.maps) {
    mix_coils(context, matrix, CoilData(context, set, "the maps").values.data(), pixels, out);
    point_to(context, set, std::exchange(out, out + (matrix.rows * pixels)), matrix.rows);
  }
  problem.coils = matrix.rows;
}

/// Gives the maps of the scan's own coils unit norm, so that whitening does not shade the image.
void restore_norm(const Context& context, Index sets, Index pixels, const Buffer<Cfloat>& own,
                  const Buffer<Cfloat>& virtual_maps) {
  const Buffer<Cfloat> power(context, pixels);
  for (Index set = 0; set < sets; ++set) {
    run(context, CombineCoils{.images = own.data() + (set * own.size() / sets),
                              .maps = nullptr,
                              .coils = own.size() / sets / pixels,
                              .pixels = pixels,
                              .scale = 1,
                              .first = true,
                              .sum = power.data()});
    for (const Buffer<Cfloat>* maps : {&own, &virtual_maps}) {
      run(context, NormaliseCoils{.values = maps->data() + (set * maps->size() / sets),
                                  .coils = maps->size() / sets / pixels,
                                  .pixels = pixels,
                                  .power = power.data()});
    }
  }
}

}  // namespace

bool needs_preparing(const Scan& scan, const ReconstructionOptions& options) {
  return options.virtual_coils.value_or(0) > 0 ||
         (options.method == Method::cg && (scan.noise || !options.maps));
}

Preparation prepare(const Context& context, Problem& problem, const Scan& scan,
                    const ReconstructionOptions& options) {
  const bool estimates = options.method == Method::cg && !options.maps;
  const Index sets = options.espirit.sets;
  const Index pixels = problem.pixels();
  Shape own_shape = problem.maps_shape();
  if (sets > 1) own_shape.insert(own_shape.begin(), sets);

  Preparation made;
  const bool copies = !is_usable_in_place(context, problem.kspace);
  made.kspace = {context, problem.kspace, "the k-space"};
  point_to(context, problem.kspace, made.kspace.values.data(), problem.coils);
  Mixing mixing;
  if (scan.noise && options.method == Method::cg)
    made.noise_level = whiten(context, *scan.noise, scan.noise_variance_ratio, problem.coils, mixing);
  const bool whitens = mixing.forward.rows > 0;
  const bool compresses = options.virtual_coils ? *options.virtual_coils > 0
                                                : estimates && problem.coils > most_uncompressed_coils;
  if (compresses && !made.kspace.all_zero)
    compress(context, problem, made.kspace, options.virtual_coils, mixing);
  const bool mixes = mixing.forward.rows > 0;
  if (mixes) apply(context, mixing.forward, problem, made);

  if (estimates) {
    require_memory(context, sets * problem.coils * pixels * Index{sizeof(Cfloat)},
                   fmt::format("reconstructing {} from {} coils", problem.shape, problem.coils));
    made.maps = estimate_maps(context, problem, made.kspace, options.espirit);
    for (Index set = 0; set < sets; ++set)
      problem.maps.emplace_back(view_of<Complex64>(context, made.maps.data() + (set * problem.coils * pixels),
                                                   problem.maps_shape()));
    if (whitens || options.return_maps) {
      const Buffer<Cfloat> own =
          mixes ? mixed(context, mixing.back, made.maps.data(), pixels, sets) : made.maps;
      if (whitens) restore_norm(context, sets, pixels, own, made.maps);
      if (options.return_maps)
        made.estimated_maps = to_array<Complex64>(context, own, own_shape, scan.kspace.device);
    }
  }
  made.bytes = ((copies || mixes ? problem.kspace.size() : 0) + made.mixed_lines.size() + made.maps.size()) *
               Index{sizeof(Cfloat)};
  return made;
}

}  // namespace lanewise::mri
