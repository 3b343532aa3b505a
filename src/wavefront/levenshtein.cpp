#include <numeric>

#include "core/require.hpp"
#include "lanewise/wavefront.hpp"
#include "wavefront/rules.hpp"
#include "wavefront/staged.hpp"
#include "wavefront/traceback.hpp"

namespace lanewise {
namespace {

using namespace wavefront;

/// Numbers the symbols that occur from 0, since each bit of a letter costs an instruction. Returns how many
/// there are.
Index renumber(std::span<std::uint32_t> symbols) {
  std::uint32_t largest = 0;
  for (const std::uint32_t symbol : symbols) largest = std::max(largest, symbol);
  if (largest < std::max<std::size_t>(1 << 12, 16 * symbols.size())) {
    std::vector<std::uint32_t> numbers(std::size_t{largest} + 2);
    for (const std::uint32_t symbol : symbols) numbers[symbol] = 1;
    std::exclusive_scan(numbers.begin(), numbers.end(), numbers.begin(), 0U);
    for (std::uint32_t& symbol : symbols) symbol = numbers[symbol];
    return numbers.back();
  }
  std::vector<std::uint32_t> distinct(symbols.begin(), symbols.end());
  std::ranges::sort(distinct);
  distinct.erase(std::ranges::unique(distinct).begin(), distinct.end());
  for (std::uint32_t& symbol : symbols)
    symbol = std::ranges::lower_bound(distinct, symbol) - distinct.begin();
  return std::ssize(distinct);
}

View<const std::uint32_t> as_numbers(const View<const char32_t>& symbols) {
  return {reinterpret_cast<const std::uint32_t*>(symbols.data), symbols.shape, symbols.strides,
          symbols.device};
}

/// Both arguments' symbols on the context's device, all below `count`.
struct Letters {
  Letters(const Context& context, const View<const char32_t>& x, const View<const char32_t>* y,
          double cells) {
    const Index y_size = y != nullptr ? y->size() : 0;
    // Fewer bits repay the passes that renumbering takes only if each symbol meets many others.
    constexpr double least_cells_a_symbol = 1000;
    if (!context.on_gpu() && cells < least_cells_a_symbol * static_cast<double>(x.size() + y_size)) {
      xs = {context, as_numbers(x)};
      if (y != nullptr) ys = {context, as_numbers(*y)};
      std::uint32_t bits = 0;
      for (const std::uint32_t symbol : std::span(xs.data(), x.size())) bits |= symbol;
      for (const std::uint32_t symbol : std::span(ys.data(), y_size)) bits |= symbol;
      count = Index{bits} + 1;
      return;
    }
    renumbered = Array<std::uint32_t>({x.size() + y_size});
    const View<std::uint32_t> x_copy(renumbered.data(), x.shape);
    const View<std::uint32_t> y_copy(renumbered.data() + x.size(), y != nullptr ? y->shape : Shape{0});
    copy_view(context, as_numbers(x), x_copy);
    if (y != nullptr) copy_view(context, as_numbers(*y), y_copy);
    count = renumber(std::span(renumbered.data(), renumbered.size()));
    xs = {context, x_copy};
    ys = {context, y_copy};
  }

  Array<std::uint32_t> renumbered;
  Input<std::uint32_t> xs;
  Input<std::uint32_t> ys;
  Index count = 0;
};

}  // namespace

Array<std::int32_t> levenshtein(const Sequences<char32_t>& xs, const Sequences<char32_t>& ys, Pairing pairing,
                                const Execution& execution) {
  const Layouts<char32_t> layouts(xs, ys);
  require(layouts.xs.channels == 1, "xs has {} channels; expected one symbol a step", layouts.xs.channels);
  const Shape shape = result_shape(xs.size(), ys.size(), pairing);
  constexpr double cells_a_second = 3e11;
  const double cells = count_cells(layouts.xs.members, layouts.ys.members, pairing);
  const Index bytes = 4 * (element_count(shape) + (2 * (layouts.xs.steps + layouts.ys.steps)));
  const Context context(execution, choose_device(execution, {xs.values.device, ys.values.device},
                                                 cells / cells_a_second, bytes));
  require_memory(context, bytes, "the table of distances");

  if (element_count(shape) == 0) return Array<std::int32_t>(shape);

  const Letters letters(context, xs.values, layouts.are_same ? nullptr : &ys.values, cells);
  EditBits rule;
  rule.symmetric = true;
  rule.letters = letters.count;
  rule.channels =
      std::max(context.on_gpu() ? EditBits::gpu_held_channels : 1,
               static_cast<int>(std::bit_width<std::uint64_t>(std::max<Index>(rule.letters - 1, 0))));
  const Side<std::uint32_t> rows{.data = letters.xs.data(), .members = layouts.xs.members};
  const Side<std::uint32_t> columns{.data = letters.ys.data(), .members = layouts.ys.members};
  const Buffer<std::int32_t> distances(context, element_count(shape));
  run(context, plan_sweep(context, rule, rows, layouts.are_same ? rows : columns, pairing, distances.data()));
  return to_array<std::int32_t>(context, distances, shape, Device::cpu());
}

Alignment levenshtein_alignment(std::u32string_view x, std::u32string_view y, const Execution& execution) {
  require(std::max(x.size(), y.size()) <= longest_sequence,
          "the texts have lengths {} and {}; expected at most {}", x.size(), y.size(), longest_sequence);
  const Context context(execution, Device::cpu());
  std::vector<std::uint32_t> symbols(x.begin(), x.end());
  symbols.insert(symbols.end(), y.begin(), y.end());
  renumber(symbols);
  const auto* const xs = reinterpret_cast<const std::int32_t*>(symbols.data());
  const auto* const ys = xs + x.size();
  auto i = static_cast<int>(x.size());
  auto j = static_cast<int>(y.size());
  Traceback table(context, EditSteps{}, xs, i, ys, j,
                  [xs, ys](int row, int column) { return EditSteps::compare(xs[row], ys[column]); });

  Alignment result{.score = table.score(), .x_end = i, .y_end = j, .operations = {}};
  while (i > 0 && j > 0) {
    const auto cells = table.around(i - 1, j - 1);
    char operation = x[i - 1] == y[j - 1] ? '=' : 'X';
    if (cells.here[0] != cells.north_west[0] + (operation == 'X' ? 1 : 0)) {
      operation = cells.here[0] == cells.north[0] + 1 ? 'I' : 'D';
    }
    result.operations += operation;
    i -= operation == 'D' ? 0 : 1;
    j -= operation == 'I' ? 0 : 1;
  }
  result.operations.append(i, 'I').append(j, 'D');
  std::ranges::reverse(result.operations);
  return result;
}

}  // namespace lanewise
