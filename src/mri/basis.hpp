#pragma once

#include <vector>

#include "mri/matrix.hpp"

namespace lanewise::mri {

/// One unknown image's part in a combination.
struct Share {
  Index unknown;
  Cfloat factor{1, 0};
};

/// A combination of the coefficients, and how much each frame's samples count for it.
struct Pairing {
  std::vector<Share> shares;
  std::vector<float> weights;
};

/// A temporal subspace. The solver works in an orthonormal basis of it.
class Basis {
 public:
  /// `columns` is (frame, coefficient), or its transpose.
  Basis(const Context& context, const View<const Complex64>& columns, Index frames);

  [[nodiscard]] Index rank() const { return to_frames_.columns; }
  /// From the solver's coefficients to the frames, and to the coefficients of the columns as given.
  [[nodiscard]] const Matrix& to_frames() const { return to_frames_; }
  [[nodiscard]] const Matrix& to_given() const { return to_given_; }
  [[nodiscard]] std::vector<Share> shares_of(Index frame) const;

  /// The normal operator is a sum over these, as it is over the frames: a Hermitian form in the coefficients
  /// is a real combination of the squares of each, and of the sums of each two.
  [[nodiscard]] std::vector<Pairing> pairings() const;
  [[nodiscard]] Index pairing_count() const { return is_real_ ? rank() * (rank() + 1) / 2 : rank() * rank(); }

 private:
  Matrix to_frames_;
  Matrix to_given_;
  bool is_real_ = true;
};

}  // namespace lanewise::mri
