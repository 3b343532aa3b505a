#include "lanewise/sort.hpp"

#include <algorithm>

#include "console.hpp"
#include "interrupts.hpp"
#include "lanewise/sort_files.hpp"

namespace lanewise::cli {
namespace {

struct SortSettings {
  io::Path input;
  std::vector<io::Path> outputs;
  std::vector<std::string> columns;
  io::CsvOptions csv;
  SortOptions sort;
  bool flat = false;
  bool argsort = false;
  bool median = false;
  std::optional<io::Path> offsets;
  std::optional<io::Path> values;
  std::vector<std::string> value_columns;
  std::vector<io::Path> key_outputs;
  RunSettings run;

  [[nodiscard]] bool has_values() const { return values || !value_columns.empty(); }
};

Setter add_numbers_output(std::vector<io::Path>& target) {
  return [&target](const std::string& name) {
    io::check_numbers_name(name);
    target.emplace_back(name);
  };
}

Options options_for(SortSettings& settings) {
  constexpr int most_axes = 64;
  const Options own{
      {"IN", "FILE", "The keys: .npy, or a table: .csv, .tsv or .txt",
       [&](const std::string& name) { settings.input = name; }, Count::required},
      {"-o,--output", "FILE", ".npy or .csv; may be repeated [CSV on stdout]",
       add_numbers_output(settings.outputs), Count::any},
      {"--axis", "A", "From 0, or from -1 for the last; 0 sorts a table's columns [-1]",
       set_number(settings.sort.axis, -most_axes)},
      {"--flat", "", "Sort all the numbers as one list", set_flag(settings.flat)},
      {"--offsets", "FILE", "Sort segments of a list: where each starts, and the last one ends",
       [&](const std::string& name) { settings.offsets = name; }},
      {"-r,--descending", "", "Largest first; NaN stays last", set_flag(settings.sort.descending)},
      {"--argsort", "", "Give the indices that sort the keys, stably", set_flag(settings.argsort)},
      {"--median", "", "Give the medians", set_flag(settings.median)},
      {"--values", "FILE", "Give these in the order of the keys",
       [&](const std::string& name) { settings.values = name; }},
      {"--value-column", "COLUMN", "Likewise a column of that table, or else of IN; may be repeated",
       [&](const std::string& name) { settings.value_columns.push_back(name); }, Count::any},
      {"--sorted-keys", "FILE", "With values, also write the keys", add_numbers_output(settings.key_outputs)},
      {"--method", "METHOD", "auto, or transposition for odd-even transposition [auto]",
       [&](const std::string& name) { settings.sort.method = parse_sort_method(name); }},
      {"-c,--column", "COLUMN", "A table's column, by name or by number from 1; may be repeated [all]",
       [&](const std::string& name) { settings.columns.push_back(name); }, Count::any},
      decimal_option(settings.csv.decimal_mark),
  };
  return join({own, run_options(settings.run)});
}

void check(const SortSettings& settings) {
  if (std::ranges::count(std::array{settings.argsort, settings.median, settings.has_values()}, true) > 1)
    throw InvalidArgument("--argsort, --median and values each ask for another result; choose one");
  if (!settings.key_outputs.empty() && !settings.has_values())
    throw InvalidArgument("--sorted-keys needs --values or --value-column; without them, -o takes the keys");
  if (settings.flat && settings.sort.axis != -1) throw InvalidArgument("--flat leaves no --axis to choose");
}

io::Numbers flattened(const io::Numbers& numbers) {
  io::Numbers flat = numbers;
  if (!numbers.view.is_contiguous()) {
    flat = io::Numbers::allocate(numbers.kind, numbers.bytes, numbers.view.shape);
    detail::copy_elements(numbers.view, flat.view, numbers.bytes, {});
  }
  flat.view = {flat.view.data, {flat.view.size()}};
  return flat;
}

int run(const SortSettings& settings) {
  Console console(settings.run);
  std::vector<io::Path> outputs = settings.outputs;
  outputs.insert(outputs.end(), settings.key_outputs.begin(), settings.key_outputs.end());
  io::check_outputs(outputs, {settings.input, settings.values.value_or(settings.input),
                              settings.offsets.value_or(settings.input)});
  const auto read = [&](const io::Path& path, const std::vector<std::string>& columns) {
    const io::Numbers numbers = io::read_numbers(path, columns, settings.csv);
    return settings.flat ? flattened(numbers) : numbers;
  };
  const io::Numbers keys = read(settings.input, settings.columns);
  const Shape& shape = keys.view.shape;
  SortOptions options = settings.sort;
  const Array<Index> offsets =
      settings.offsets ? io::read_offsets(*settings.offsets, settings.csv) : Array<Index>();
  if (settings.offsets) options.offsets = offsets.view();

  SortRequest request{.key_kind = keys.kind, .key_bytes = keys.bytes, .keys = keys.view};
  io::Numbers result;
  io::Numbers sorted_keys;
  io::Numbers values;
  if (settings.argsort) {
    result = io::Numbers::allocate('i', sizeof(Index), shape);
    request.order = View(static_cast<Index*>(result.view.data), shape);
  } else if (settings.median) {
    result = io::Numbers::allocate('f', keys.kind == 'f' ? keys.bytes : 8, median_shape(shape, options));
    request.medians = result.view;
  } else {
    const bool in_place = keys.view.is_contiguous() && !settings.has_values();
    result = sorted_keys = in_place ? keys : io::Numbers::allocate(keys.kind, keys.bytes, shape);
    request.sorted_keys = sorted_keys.view;
  }
  if (settings.has_values()) {
    values = read(settings.values.value_or(settings.input), settings.value_columns);
    result = io::Numbers::allocate(values.kind, values.bytes, shape);
    request.value_bytes = values.bytes;
    request.values = values.view;
    request.sorted_values = result.view;
  }
  const Device device = sort(request, options, console.execution());

  std::vector<io::Document> documents;
  documents.reserve(outputs.size());
  for (const io::Path& path : settings.outputs) documents.push_back(io::numbers_document(path, result));
  for (const io::Path& path : settings.key_outputs)
    documents.push_back(io::numbers_document(path, sorted_keys));
  io::write({}, documents, DeferredInterrupts(console.execution()).execution());
  if (settings.outputs.empty()) io::print_numbers(result, stdout);
  console.summarise({{"keys", to_string(shape)}, {"device", describe_device(device, console.execution())}});
  return exit_success;
}

}  // namespace

Command sort_command() {
  const auto settings = std::make_shared<SortSettings>();
  return {.name = "sort",
          .summary = "Sort rows of numbers, or find their order or medians",
          .examples =
              "  lanewise sort rows.npy -o sorted.npy\n"
              "  lanewise sort frames.npy --axis 0 --median -o background.npy\n"
              "  lanewise sort runs.csv --column seconds --value-column seed --descending",
          .options = options_for(*settings),
          .check = [=] { check(*settings); },
          .run = [=] { return run(*settings); }};
}

}  // namespace lanewise::cli
