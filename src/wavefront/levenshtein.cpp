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

/// Appends a row-major copy.
void append(const Context& context, const View<const char32_t>& symbols, std::vector<std::uint32_t>& to) {
  const std::size_t first = to.size();
  to.resize(first + symbols.size());
  if (symbols.size() == 0) return;
  copy_view(context, symbols, View<char32_t>(reinterpret_cast<char32_t*>(&to[first]), symbols.shape));
}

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

  std::vector<std::uint32_t> symbols;
  symbols.reserve(layouts.xs.steps + layouts.ys.steps);
  append(context, xs.values, symbols);
  if (!layouts.are_same) append(context, ys.values, symbols);
  EditBits rule;
  rule.symmetric = true;
  rule.letters = renumber(symbols);
  rule.channels =
      std::max(context.on_gpu() ? EditBits::gpu_held_channels : 1,
               static_cast<int>(std::bit_width<std::uint64_t>(std::max<Index>(rule.letters - 1, 0))));

  const Input<std::uint32_t> input(context, View<const std::uint32_t>(symbols.data(), {std::ssize(symbols)}));
  const Side<std::uint32_t> rows{.data = input.data(), .members = layouts.xs.members};
  const Side<std::uint32_t> columns{.data = input.data() + layouts.xs.steps, .members = layouts.ys.members};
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
