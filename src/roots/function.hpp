// A function of x and parameters, however it was given, and what can be done with one.
#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "core/context.hpp"
#include "lanewise/roots.hpp"
#include "roots/tile.hpp"

namespace lanewise::roots {

struct TileUse {
  /// The parameters' rows come first, and then the function's own.
  int rows = first_parameter_row;
  /// The rows that `evaluate` reads, apart from the points and what it has written itself.
  std::vector<int> carried{};
};

/// A function need only serve the devices that it chooses.
template <class T>
class Function {
 public:
  explicit Function(TileUse use) : use_(std::move(use)) {}
  Function(const Function&) = delete;
  Function(Function&&) = delete;
  Function& operator=(const Function&) = delete;
  Function& operator=(Function&&) = delete;
  virtual ~Function() = default;

  [[nodiscard]] const TileUse& use() const { return use_; }
  virtual Device choose_device(const Execution& execution, Device inputs, Index evaluations) const = 0;

  /// Once for a tile: whatever depends on the parameters alone.
  virtual void prepare(const Context& /*context*/, Tile<T> /*tile*/) const {}
  /// Writes `value_row`, on the calling thread.
  virtual void evaluate(const Context& /*context*/, Tile<T> /*tile*/) const {}
  /// Launches `solve_batch` on blocks of `batch_block` threads.
  virtual void run_on_gpu(const Context& /*context*/, const Batch<T>& /*batch*/, unsigned /*blocks*/) const {}

 private:
  TileUse use_;
};

/// An operand, with its name for messages.
template <class T>
struct Named {
  std::string name;
  View<const T> view;
};

template <class T>
using Operands = std::vector<Named<T>>;

template <class T>
Operands<T> numbered(std::span<const Operand<T>> parameters) {
  Operands<T> named;
  for (const Operand<T>& parameter : parameters) {
    named.push_back({"parameter " + std::to_string(named.size() + 1), parameter.view()});
  }
  return named;
}

template <class T>
Roots<T> solve(const Function<T>& f, const Operand<T>& a, const Operand<T>& b, Operands<T> parameters,
               const RootOptions& options, const Execution& execution);

template <class T>
Array<T> evaluate(const Function<T>& f, const Operand<T>& x, Operands<T> parameters,
                  const Execution& execution);

template <class T>
SignChanges<T> multisect(const Function<T>& f, T a, T b, const Operands<T>& parameters,
                         const MultisectionOptions& options, const Execution& execution);

}  // namespace lanewise::roots
