// Each pass evaluates f at many points at once. One thread then reads the signs in order, so the leftmost
// change is the same on every back end.
#include <algorithm>
#include <cmath>

#include "core/require.hpp"
#include "lanewise/roots.hpp"
#include "roots/pole_watch.hpp"

namespace lanewise {
namespace {

/// The first pass goes in stretches of this many pieces.
constexpr Index stretch = 1 << 14;
/// Later passes cut a piece into this many, and take as many pieces at once as fill a stretch.
constexpr int cuts = 64;
/// How many pieces away lie the surroundings of a sign change.
constexpr int reach = 1024;

/// Appends the ends of `count` pieces from `first` on, of the `pieces` equal ones of [a, b]. They never
/// descend.
template <class T>
void append_cuts(std::vector<T>& points, double a, double b, Index first, int count, Index pieces) {
  const double scale = std::isinf(b - a) ? 2 : 1;
  const double start = a / scale;
  const double width = (b / scale) - start;
  const double share = 1 / static_cast<double>(pieces);
  points.resize(points.size() + count + 1);
  T* const to = &points.back() - count;
  for (int i = 0; i <= count; ++i) {
    const double point = scale * (start + (width * ((static_cast<double>(first) + i) * share)));
    to[i] = static_cast<T>(point < b ? point : b);
  }
  if (first + count == pieces) points.back() = static_cast<T>(b);
}

/// Whether the piece holds a sign change, or ends on the first of a run of zeros.
template <class T>
bool holds_root(T f_left, T f_right) {
  return (f_left < 0 && f_right > 0) || (f_left > 0 && f_right < 0) || (f_right == 0 && f_left != 0);
}

template <class T>
struct Piece {
  Piece(const T* x, const T* f) : left(x[0]), right(x[1]), f_left(f[0]), f_right(f[1]) {
    watch.start(smaller(), larger());
  }

  [[nodiscard]] T smaller() const { return std::min(std::abs(f_left), std::abs(f_right)); }
  [[nodiscard]] T larger() const { return std::max(std::abs(f_left), std::abs(f_right)); }
  [[nodiscard]] T best() const { return std::abs(f_left) < std::abs(f_right) ? left : right; }
  [[nodiscard]] bool is_pole() const { return f_right != 0 && watch.sees_pole(smaller(), larger()); }
  [[nodiscard]] bool can_be_cut() const {
    return !lost && f_right != 0 && std::nextafter(left, right) != right;
  }

  /// Keeps the leftmost of its `cuts` pieces that holds a root.
  void narrow(const T* x, T* f) {
    f[0] = f_left;
    f[cuts] = f_right;
    const auto i = std::adjacent_find(f, f + cuts + 1, holds_root<T>) - f;
    lost = i > cuts;
    if (lost) return;
    roots::PoleWatch<T> updated = watch;
    const T larger_before = larger();
    *this = Piece(x + i, f + i);
    updated.update(larger(), larger_before);
    watch = updated;
  }

  T left;
  T right;
  T f_left;
  T f_right;
  roots::PoleWatch<T> watch{};
  /// The sign changes across a stretch of NaN.
  bool lost = false;
};

template <class T>
class Multisection {
 public:
  Multisection(const VectorFunction<T>& f, const MultisectionOptions& options, const Execution& execution)
      : f_(f), options_(options), execution_(execution) {}

  SignChanges<T> run(T a, T b) {
    for (; done_ < options_.pieces && wants_more(); done_ += stretch) {
      std::vector<Piece<T>> pieces = scan(a, b);
      for (std::size_t first = 0; first < pieces.size() && wants_more();) {
        // The leftmost root is nearly always in the first piece.
        const std::size_t count = options_.all || first > 0 ? stretch / cuts : 1;
        const auto group = std::span(pieces).subspan(first, std::min(count, pieces.size() - first));
        while (cut(group)) {
        }
        for (const Piece<T>& piece : group) record(piece);
        first += count;
      }
    }
    found_.status = RootStatus::no_sign_change;
    if (found_.saw_nan) found_.status = RootStatus::not_a_number;
    if (!found_.poles.empty()) found_.status = RootStatus::pole;
    if (!found_.roots.empty()) found_.status = RootStatus::converged;
    return std::move(found_);
  }

 private:
  [[nodiscard]] bool wants_more() const { return options_.all || found_.roots.empty(); }

  void sample() {
    if (execution_.progress)
      execution_.progress({.stage = "scanning", .done = done_, .total = options_.pieces});
    values_.resize(points_.size());
    f_(points_, values_);
    found_.evaluations += std::ssize(points_);
    found_.saw_nan =
        found_.saw_nan || std::ranges::any_of(values_, [](T value) { return std::isnan(value); });
  }

  std::vector<Piece<T>> scan(T a, T b) {
    const auto count = static_cast<int>(std::min(stretch, options_.pieces - done_));
    points_.clear();
    append_cuts(points_, a, b, done_, count, options_.pieces);
    sample();
    if (done_ == 0 && values_.front() == 0) found_.roots.push_back(a);
    std::vector<Piece<T>> pieces;
    for (Index i = 0; i < count; ++i) {
      if (!holds_root(values_[i], values_[i + 1])) continue;
      Piece<T>& piece = pieces.emplace_back(&points_[i], &values_[i]);
      // The piece may lie wholly in the rounding noise about a root. A pole also rises above its
      // surroundings.
      const T around = std::fmin(std::abs(values_[std::max<Index>(i - reach, 0)]),
                                 std::abs(values_[std::min<Index>(i + reach, count)]));
      piece.watch.bar = std::fmax(piece.watch.bar, around);
    }
    return pieces;
  }

  /// False if no piece could be cut.
  bool cut(std::span<Piece<T>> pieces) {
    points_.clear();
    for (const Piece<T>& piece : pieces) {
      if (piece.can_be_cut()) append_cuts(points_, piece.left, piece.right, 0, cuts, cuts);
    }
    if (points_.empty()) return false;
    sample();
    for (std::size_t first = 0; Piece<T>& piece : pieces) {
      if (!piece.can_be_cut()) continue;
      piece.narrow(&points_[first], &values_[first]);
      first += cuts + 1;
    }
    return true;
  }

  void record(const Piece<T>& piece) {
    if (piece.lost || !wants_more()) return;
    std::vector<T>& list = piece.is_pole() ? found_.poles : found_.roots;
    const T x = piece.best() + T{0};  // never −0
    if (list.empty() || list.back() != x) list.push_back(x);
  }

  const VectorFunction<T>& f_;
  const MultisectionOptions& options_;
  const Execution& execution_;
  Index done_ = 0;
  std::vector<T> points_;
  std::vector<T> values_;
  SignChanges<T> found_;
};

}  // namespace

template <class T>
SignChanges<T> multisect(const std::type_identity_t<VectorFunction<T>>& f, std::type_identity_t<T> a,
                         std::type_identity_t<T> b, const MultisectionOptions& options,
                         const Execution& execution) {
  require(std::isfinite(a) && std::isfinite(b), "the interval is [{}, {}]; expected finite ends", a, b);
  require(options.pieces >= 1 && options.pieces <= MultisectionOptions::max_pieces,
          "pieces is {}; expected 1 to {}", options.pieces, MultisectionOptions::max_pieces);
  return Multisection<T>(f, options, execution).run(std::min(a, b), std::max(a, b));
}

template SignChanges<float> multisect<float>(const VectorFunction<float>&, float, float,
                                             const MultisectionOptions&, const Execution&);
template SignChanges<double> multisect<double>(const VectorFunction<double>&, double, double,
                                               const MultisectionOptions&, const Execution&);

}  // namespace lanewise
