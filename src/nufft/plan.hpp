#pragma once

#include <functional>
#include <optional>

#include "core/workspace.hpp"
#include "fft/volume_transform.hpp"
#include "nufft/line_grid.hpp"
#include "nufft/tiling.hpp"

namespace lanewise::nufft {

struct PlanOptions {
  double tolerance;
  /// Leaves out the samples past the Nyquist limit, which would otherwise wrap round.
  bool band_limited = false;
  /// A GPU then adds up each cell of the grid in one order, as a CPU always does.
  bool repeatable = false;
  /// The grids of one pass take no more than this, unless a single one does.
  Index grid_bytes = 1'900'000'000;
};

/// The non-uniform transform of one trajectory, on contiguous device memory: spreading onto an oversampled
/// grid, an FFT that crops as it goes, and division by the window's transform.
template <class T>
class Plan {
 public:
  /// What the plan and one pass over `members` take.
  static Index bytes_needed(bool on_gpu, const Extent& image, Index samples, const PlanOptions& options,
                            Index members);

  /// `points` must outlive it.
  Plan(const Context& context, const Coordinates<T>& points, const Extent& image, const PlanOptions& options);

  [[nodiscard]] const Coordinates<T>& points() const { return points_; }
  [[nodiscard]] const Extent& image() const { return image_; }
  /// How many members of a batch to hand over at once, for a caller that wants to bound its own memory.
  [[nodiscard]] Index members_at_once() const { return members_at_once_; }

  void forward(const Context& context, const Complex<T>* images, Complex<T>* values, Index members) const;
  void adjoint(const Context& context, const Complex<T>* values, Complex<T>* images, Index members) const;

  /// Pipe and Menon's (1999) weights: the area of k-space, in cells of the image's grid, around each sample.
  void density_compensation(const Context& context, T* weights) const;

 private:
  [[nodiscard]] GridTransfer<T> transfer(Index members) const;
  /// Calls pass(first member, members, grids) until the members are done.
  void in_passes(const Context& context, Index members,
                 const std::function<void(Index, Index, Complex<T>*)>& pass) const;
  void spread(const Context& context, const Complex<T>* values, Complex<T>* grids, Index members) const;

  Coordinates<T> points_;
  Extent image_;
  WindowDesign design_;
  Window<T> window_;
  Tiling tiling_;
  Index members_at_once_;
  bool repeatable_;
  SortedSamples<T> sorted_;
  fft::VolumeTransform<T> to_grid_;
  fft::VolumeTransform<T> to_image_;
  /// In their place, for one dimension.
  std::optional<LineGrid<T>> line_;
  SharedWorkspace workspace_;
};

}  // namespace lanewise::nufft
