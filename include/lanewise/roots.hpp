// Roots of functions of one variable. T is float or double. roots_lanes.hpp takes functions compiled by you.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "lanewise/array.hpp"
#include "lanewise/expression.hpp"
#include "lanewise/root_status.hpp"
#include "lanewise/warp.hpp"

namespace lanewise {

/// The enumerator's name.
std::string_view to_string(RootStatus status);

/// One number, or a borrowed array of any strides on any device. Operands broadcast together as in NumPy.
template <class T>
class Operand {
 public:
  Operand(T number) : number_(number) {}
  Operand(const View<const T>& array) : array_(array) {}
  Operand(const View<T>& array) : array_(array) {}
  Operand(const Array<T>& array) : array_(array.view()) {}
  Operand(const std::vector<T>& array) : array_(View<const T>(array.data(), {std::ssize(array)})) {}

  [[nodiscard]] View<const T> view() const { return array_ ? *array_ : View<const T>(&number_, {}); }

 private:
  T number_{};
  std::optional<View<const T>> array_;
};

template <class T>
using OperandOf = std::type_identity_t<Operand<T>>;
/// A value for each parameter of an expression, and for nothing else.
template <class T>
using Parameters = std::map<std::string, OperandOf<T>>;

/// A search ends once its bracket is no wider than xtol + rtol·|x|, or |f| ≤ ftol. By default it goes on
/// until the ends are neighbouring numbers: rtol counts as at least ε.
struct RootOptions {
  double xtol = 0;
  double rtol = 0;
  double ftol = 0;
  /// Evaluations beyond the two ends. Bisecting the widest bracket of doubles takes 2,100.
  int max_iterations = 5000;
};

/// The arrays have the operands' broadcast shape, and lie on the GPU that holds an operand, if one does.
template <class T>
struct Roots {
  /// NaN unless the status is `converged` or `max_iterations`.
  Array<T> x;
  Array<RootStatus> status;
  Array<std::int32_t> evaluations;
  /// How many problems converged.
  Index converged = 0;
  /// Evaluations that were needed, among the lanes that evaluated.
  warp::Utilisation utilisation{};
  /// Where the work ran.
  Device device{};
};

/// Solves f = 0 between `a` and `b` for every element of the operands, by Chandrupatla's method.
template <class T = double>
Roots<T> find_root(const Expression& f, const OperandOf<T>& a, const OperandOf<T>& b,
                   const Parameters<T>& parameters = {}, const RootOptions& options = {},
                   const Execution& execution = {});

/// The expression's value for every element of the operands.
template <class T = double>
Array<T> evaluate(const Expression& f, const OperandOf<T>& x, const Parameters<T>& parameters = {},
                  const Execution& execution = {});

struct Root {
  double x = 0;
  RootStatus status{};
  int evaluations = 0;
};

/// One problem with an ordinary function, which is called on this thread, as seldom as the method allows.
Root find_root(const std::function<double(double)>& f, double a, double b, const RootOptions& options = {});

/// The same search for a function that the caller evaluates on whole arrays:
///
///     do { search.points(x); fx = f(x); } while (search.advance(fx));
///
/// Problems that have ended keep a point at which f was already evaluated.
template <class T>
class RootSearch {
 public:
  /// `a` and `b` broadcast to `shape`. The search stays on the device that it was made for.
  RootSearch(const Operand<T>& a, const Operand<T>& b, const Shape& shape, const RootOptions& options = {},
             const Execution& execution = {});

  void points(const View<T>& x, const Execution& execution = {}) const;
  /// Whether any problem is still being searched.
  bool advance(const View<const T>& values, const Execution& execution = {});
  /// Call it once `advance` has returned false.
  [[nodiscard]] Roots<T> result(Device where = {}, const Execution& execution = {}) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

struct MultisectionOptions {
  static constexpr Index max_pieces = Index{1} << 40;

  /// Of the first pass. Two sign changes within one piece hide each other.
  Index pieces = 65'536;
  /// Whether to go on past the leftmost root.
  bool all = false;
};

template <class T>
struct SignChanges {
  /// Ascending, each to the last bit or its neighbour.
  std::vector<T> roots;
  std::vector<T> poles;
  /// `converged` if there is a root, and otherwise why not.
  RootStatus status{};
  /// Whether f was NaN at any point, next to which a sign change cannot be seen.
  bool saw_nan = false;
  Index evaluations = 0;
  Device device{};
};

/// Cuts [a, b] into pieces, one for each lane, and again and again those in which the sign changes. The ends
/// may have one sign. Each parameter is one number.
template <class T = double>
SignChanges<T> multisect(const Expression& f, std::type_identity_t<T> a, std::type_identity_t<T> b,
                         const Parameters<T>& parameters = {}, const MultisectionOptions& options = {},
                         const Execution& execution = {});

/// Writes f at each of the points. It is called on the calling thread.
template <class T>
using VectorFunction = std::function<void(std::span<const T> points, std::span<T> values)>;

template <class T = double>
SignChanges<T> multisect(const std::type_identity_t<VectorFunction<T>>& f, std::type_identity_t<T> a,
                         std::type_identity_t<T> b, const MultisectionOptions& options = {},
                         const Execution& execution = {});

}  // namespace lanewise
