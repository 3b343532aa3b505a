#include "lanes/elementary.hpp"
#include "lanes/launch.hpp"
#include "roots/program.hpp"

namespace lanewise {
namespace LANEWISE_TARGET {
namespace {

using roots::Operation;

#define LANEWISE_ON_LANES(name) +[](Lane<T> x) { return name(x); },
template <class T>
Lane<T> (*function_at(int index))(Lane<T>) {
  static constexpr std::array functions{LANEWISE_EXPRESSION_FUNCTIONS(LANEWISE_ON_LANES)};
  return functions[index];
}

template <class T>
void run_instruction(const roots::Interpret<T>& job, const roots::Instruction& instruction) {
  using V = Lane<T>;
  const auto start = [&](roots::Place place) -> const T* {
    return place.is_constant ? job.constants + (Index{place.index} * roots::widest_vector)
                             : job.tile.row(place.index);
  };
  const T* left = start(instruction.left);
  const T* right = start(instruction.right);
  const int left_step = instruction.left.is_constant ? 0 : lane_count<T>;
  const int right_step = instruction.right.is_constant ? 0 : lane_count<T>;
  T* const row = job.tile.row(instruction.row);
  T* const end = row + job.tile.count;
  auto over_row = [=](auto operation) mutable {
    for (T* to = row; to < end; to += lane_count<T>, left += left_step, right += right_step) {
      store<T>(to, operation(load(left), load(right)));
    }
  };
  switch (instruction.operation) {
    case Operation::add:
      return over_row([](V a, V b) { return a + b; });
    case Operation::subtract:
      return over_row([](V a, V b) { return a - b; });
    case Operation::multiply:
      return over_row([](V a, V b) { return a * b; });
    case Operation::divide:
      return over_row([](V a, V b) { return a / b; });
    case Operation::power:
      return over_row([](V a, V b) { return pow(a, b); });
    case Operation::atan2:
      return over_row([](V a, V b) { return atan2(a, b); });
    case Operation::minimum:
      return over_row([](V a, V b) { return minimum(a, b); });
    case Operation::maximum:
      return over_row([](V a, V b) { return maximum(a, b); });
    default:
      return over_row(
          [function = function_at<T>(instruction.function)](V a, V /*b*/) { return function(a); });
  }
}

template <class T>
void execute(const Context& /*context*/, const roots::Interpret<T>& job) {
  for (const roots::Instruction& instruction : job.instructions) run_instruction(job, instruction);
}

}  // namespace
}  // namespace LANEWISE_TARGET

LANEWISE_EXPORT_KERNEL(roots::Interpret<float>)
LANEWISE_EXPORT_KERNEL(roots::Interpret<double>)

}  // namespace lanewise
