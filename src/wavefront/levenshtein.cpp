#include <numeric>
#include <ranges>

#include "core/require.hpp"
#include "lanewise/wavefront.hpp"
#include "wavefront/rules.hpp"
#include "wavefront/staged.hpp"
#include "wavefront/traceback.hpp"
#include "wavefront/words.hpp"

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
  Letters(const Context& context, const View<const char32_t>& x, const View<const char32_t>* y, double cells,
          bool wants_few) {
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
      if (!wants_few || count <= WordGrid::most_letters) return;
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

/// Drops the start and the end that both share, which no edit need touch. Returns the start's length.
std::size_t drop_shared_ends(std::u32string_view& x, std::u32string_view& y) {
  const std::size_t start = std::ranges::mismatch(x, y).in1 - x.begin();
  x.remove_prefix(start);
  y.remove_prefix(start);
  const std::size_t end =
      std::ranges::mismatch(std::views::reverse(x), std::views::reverse(y)).in1 - x.rbegin();
  x.remove_suffix(end);
  y.remove_suffix(end);
  return start;
}

using BitCell = CellOf<EditBits, std::uint32_t>;
constexpr char32_t small_alphabet = 256;
constexpr Index most_cells_without_lanes = 1024;

/// Whether `sweep_without_lanes` can take the pair, in no more than so many cells.
bool is_short(std::u32string_view x, std::u32string_view y, Index most_cells) {
  return ceil_div<Index>(std::ssize(x), EditBits::steps_per_row) * std::ssize(y) <= most_cells &&
         std::ranges::all_of(x, [](char32_t symbol) { return symbol < small_alphabet; });
}

/// For a pair that takes less time than planning a sweep would. It shows each cell to `visit`, row by row.
template <class Visit>
std::int32_t sweep_without_lanes(std::u32string_view x, std::u32string_view y, const Visit& visit) {
  if (x.empty() || y.empty()) return static_cast<std::int32_t>(x.size() + y.size());
  std::vector<BitCell> north(y.size(), EditBits::edge(0, 0));
  EditBits::Score total = 0;
  for (std::size_t first = 0; first < x.size(); first += EditBits::steps_per_row) {
    std::array<std::uint32_t, small_alphabet + 1> steps_with{};
    const std::u32string_view row = x.substr(first, EditBits::steps_per_row);
    for (std::size_t i = 0; i < row.size(); ++i) steps_with[row[i]] |= 1U << i;
    BitCell west = EditBits::edge(0, 0);
    for (std::size_t j = 0; j < y.size(); ++j) {
      north[j] = west = EditBits::cell(north[j], west, west, ~steps_with[std::min(y[j], small_alphabet)]);
      visit(west);
    }
    EditBits::gather(total, west, static_cast<int>(row.size()));
  }
  return EditBits::score(total, static_cast<int>(y.size()));
}

/// Appends the operations from the last to the first. `edit_at` gives X, I or D for steps that differ.
template <class EditAt>
void walk_back(std::u32string_view x, std::u32string_view y, const EditAt& edit_at, std::string& operations) {
  auto i = static_cast<int>(x.size());
  auto j = static_cast<int>(y.size());
  while (i > 0 && j > 0) {
    const char operation = x[i - 1] == y[j - 1] ? '=' : edit_at(i - 1, j - 1);
    operations += operation;
    i -= operation == 'D' ? 0 : 1;
    j -= operation == 'I' ? 0 : 1;
  }
  operations.append(i, 'I').append(j, 'D');
}

/// Keeps where the distance rises and falls down every column, which is two bits a step.
std::int32_t trace_in_bits(std::u32string_view x, std::u32string_view y, std::string& operations) {
  constexpr int steps = EditBits::steps_per_row;
  std::vector<std::array<std::uint32_t, 2>> cells(ceil_div<Index>(std::ssize(x), steps) * y.size());
  auto* next = cells.data();
  const std::int32_t distance = sweep_without_lanes(
      x, y, [&](const BitCell& cell) { *next++ = {cell[EditBits::rises_down], cell[EditBits::falls_down]}; });
  const auto edit_at = [&](int i, int j) {
    const auto* const here = &cells[(i / steps * y.size()) + j];
    const std::uint32_t step = 1U << (i % steps);
    if ((here[0][0] & step) != 0) return 'I';
    return j > 0 && (here[-1][1] & step) != 0 ? 'D' : 'X';
  };
  walk_back(x, y, edit_at, operations);
  return distance;
}

std::int32_t trace_in_tiles(const Context& context, std::u32string_view x, std::u32string_view y,
                            std::string& operations) {
  std::vector<std::uint32_t> symbols(x.begin(), x.end());
  symbols.insert(symbols.end(), y.begin(), y.end());
  renumber(symbols);
  const auto* const xs = reinterpret_cast<const std::int32_t*>(symbols.data());
  const auto* const ys = xs + x.size();
  Traceback table(context, EditSteps{}, xs, static_cast<int>(x.size()), ys, static_cast<int>(y.size()),
                  [xs, ys](int row, int column) { return EditSteps::compare(xs[row], ys[column]); });
  const auto edit_at = [&](int i, int j) {
    const auto cells = table.around(i, j);
    if (cells.here[0] == cells.north_west[0] + 1) return 'X';
    return cells.here[0] == cells.north[0] + 1 ? 'I' : 'D';
  };
  walk_back(x, y, edit_at, operations);
  return table.score();
}

Sequences<char32_t> as_one_text(std::span<const char32_t> text) {
  return {{text.data(), {1, std::ssize(text)}}};
}

bool is_one_text_on_host(const Sequences<char32_t>& texts) {
  return texts.size() == 1 && !texts.values.device.is_cuda() && texts.values.is_contiguous();
}

EditBits rule_for(const Context& context, Index letters) {
  EditBits rule;
  rule.symmetric = true;
  rule.letters = letters;
  rule.channels = std::max(context.on_gpu() ? EditBits::gpu_held_channels : 1,
                           std::bit_width<std::uint64_t>(std::max<Index>(rule.letters - 1, 0)));
  return rule;
}

}  // namespace

std::int32_t levenshtein(std::u32string_view x, std::u32string_view y, const Execution& execution) {
  drop_shared_ends(x, y);
  if (!execution.device.value_or(Device::cpu()).is_cuda() && is_short(x, y, most_cells_without_lanes))
    return sweep_without_lanes(x, y, [](const BitCell& /*cell*/) {});
  return *levenshtein(as_one_text(x), as_one_text(y), Pairing::matched, execution).data();
}

// NOLINTNEXTLINE(misc-no-recursion): once, for what is left of a pair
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
  if (!context.on_gpu() && is_one_text_on_host(xs) && is_one_text_on_host(ys)) {
    std::u32string_view x(xs.values.data, xs.values.size());
    std::u32string_view y(ys.values.data, ys.values.size());
    drop_shared_ends(x, y);
    if (is_short(x, y, most_cells_without_lanes)) {
      Array<std::int32_t> result(shape);
      *result.data() = sweep_without_lanes(x, y, [](const BitCell& /*cell*/) {});
      return result;
    }
    if (std::ssize(x) < xs.values.size())
      return levenshtein(as_one_text(x), as_one_text(y), pairing, execution);
  }

  const Words words =
      context.on_gpu() ? Words::no : choose_words(layouts.xs.members, layouts.ys.members, pairing, cells);
  const bool in_lanes = words == Words::xs_in_lanes || words == Words::ys_in_lanes;
  const Letters letters(context, xs.values, layouts.are_same ? nullptr : &ys.values, cells, in_lanes);
  const Side<std::uint32_t> rows{.data = letters.xs.data(), .members = layouts.xs.members};
  const Side<std::uint32_t> columns =
      layouts.are_same ? rows : Side<std::uint32_t>{.data = letters.ys.data(), .members = layouts.ys.members};
  const Buffer<std::int32_t> distances(context, element_count(shape));
  if (words == Words::pairs) {
    run_on_cpu(context, WordPairs{rows, columns, pairing, distances.data()});
  } else if (in_lanes && letters.count <= WordGrid::most_letters) {
    const auto count = static_cast<int>(letters.count);
    run_on_cpu(context, words == Words::xs_in_lanes
                            ? WordGrid{rows, columns, count, {distances.data(), ys.size(), 1}}
                            : WordGrid{columns, rows, count, {distances.data(), 1, ys.size()}});
  } else {
    run(context,
        plan_sweep(context, rule_for(context, letters.count), rows, columns, pairing, distances.data()));
  }
  return to_array<std::int32_t>(context, distances, shape, Device::cpu());
}

Alignment levenshtein_alignment(std::u32string_view x, std::u32string_view y, const Execution& execution) {
  require(std::max(x.size(), y.size()) <= longest_sequence,
          "the texts have lengths {} and {}; expected at most {}", x.size(), y.size(), longest_sequence);
  const Context context(execution, Device::cpu());
  Alignment result{.x_end = std::ssize(x), .y_end = std::ssize(y), .operations = {}};
  const std::size_t shared_start = drop_shared_ends(x, y);
  result.operations.append(result.x_end - shared_start - x.size(), '=');
  constexpr Index most_cells_in_bits = Index{1} << 20;
  result.score = is_short(x, y, most_cells_in_bits) ? trace_in_bits(x, y, result.operations)
                                                    : trace_in_tiles(context, x, y, result.operations);
  result.operations.append(shared_start, '=');
  std::ranges::reverse(result.operations);
  return result;
}

}  // namespace lanewise
