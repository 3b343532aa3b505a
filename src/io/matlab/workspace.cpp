#include <matio.h>

#include <algorithm>
#include <fstream>
#include <numeric>

#include "core/require.hpp"
#include "core/text.hpp"
#include "io/matlab/version73.hpp"
#include "io/variables.hpp"

namespace lanewise::io {
namespace {

using Stored = std::unique_ptr<matvar_t, decltype(&Mat_VarFree)>;

/// matio tells of damage only through its log. The callers' lock guards this.
std::string& first_complaint() {
  static std::string complaint;
  return complaint;
}

void check_log(const Path& file) {
  require<FileError>(first_complaint().empty(), "{}: is damaged: {}", file.string(), first_complaint());
}

bool is_version73(const Path& file) {
  std::string header(128, '\0');
  std::ifstream(file, std::ios::binary).read(header.data(), std::ssize(header));
  return header.starts_with("MATLAB 7.3") || header.starts_with("\x89HDF");
}

auto open_workspace(const Path& file) {
  first_complaint().clear();
  Mat_LogInitFunc("lanewise", [](int level, auto* message) {
    if (level <= (MATIO_LOG_LEVEL_CRITICAL) && first_complaint().empty())
      first_complaint() = printable(message);
  });
  std::unique_ptr<mat_t, decltype(&Mat_Close)> workspace(Mat_Open(file.c_str(), MAT_ACC_RDONLY), Mat_Close);
  require<FileError>(
      workspace != nullptr,
      "{}: cannot be read; expected a whole MAT-file of version 5 to 7.3 (in Octave, save -v7)",
      file.string());
  return workspace;
}

Shape shape_of(const matvar_t& stored) {
  return stored.dims == nullptr ? Shape{} : Shape(stored.dims, stored.dims + stored.rank);
}

bool holds_numbers(const matvar_t& stored) {
  const Shape shape = shape_of(stored);
  return stored.class_type >= MAT_C_DOUBLE && stored.class_type <= MAT_C_UINT64 && !shape.empty() &&
         std::ranges::min(shape) > 0;
}

/// Integers are widened to double, since NumPy has no complex ones.
ElementType type_of(const matvar_t& stored) {
  const int bytes = stored.class_type == MAT_C_SINGLE ? 4 : 8;
  return stored.isComplex != 0 ? ElementType{.kind = 'c', .bytes = 2 * bytes}
                               : ElementType{.kind = 'f', .bytes = bytes};
}

using Named = std::pair<std::string, matvar_t*>;

/// The variable itself, or those within it if it is one structure.
std::vector<Named> numeric_parts(matvar_t& variable) {
  std::vector<Named> parts{{variable.name == nullptr ? "" : variable.name, &variable}};
  for (std::size_t next = 0; next < parts.size(); ++next) {
    const auto [name, stored] = parts[next];
    if (stored->class_type != MAT_C_STRUCT || stored->data == nullptr || shape_of(*stored) != Shape{1, 1})
      continue;
    for (unsigned field = 0; field < Mat_VarGetNumberOfFields(stored); ++field) {
      if (matvar_t* const part = Mat_VarGetStructFieldByIndex(stored, field, 0))
        parts.emplace_back(name + "." + Mat_VarGetStructFieldnames(stored)[field], part);
    }
  }
  std::erase_if(parts, [](const Named& part) { return part.first.empty() || !holds_numbers(*part.second); });
  return parts;
}

template <class Number, class Real = double>
void interleave(const matvar_t& stored, Index count, void* to) {
  auto* const numbers = static_cast<Real*>(to);
  if (stored.isComplex == 0) {
    std::copy_n(static_cast<const Number*>(stored.data), count, numbers);
    return;
  }
  const auto& parts = *static_cast<const mat_complex_split_t*>(stored.data);
  for (Index i = 0; i < count; ++i) {
    numbers[2 * i] = static_cast<Real>(static_cast<const Number*>(parts.Re)[i]);
    numbers[2 * i + 1] = static_cast<Real>(static_cast<const Number*>(parts.Im)[i]);
  }
}

void list_workspace(const Path& file, std::vector<Variable>& variables) {
  if (is_version73(file)) {
    list_version73(file, variables);
    return;
  }
  const auto workspace = open_workspace(file);
  while (const Stored stored{Mat_VarReadNextInfo(workspace.get()), Mat_VarFree}) {
    for (const auto& [name, part] : numeric_parts(*stored))
      variables.push_back({.name = name, .shape = shape_of(*part), .type = type_of(*part)});
  }
  // Objects that matio cannot parse draw complaints too, and do the arrays beside them no harm.
  if (variables.empty()) check_log(file);
}

void read_variable(const Path& file, const Variable& variable, void* to) {
  if (is_version73(file)) {
    read_version73(file, variable, to);
    return;
  }
  const auto workspace = open_workspace(file);
  const std::string outermost = variable.name.substr(0, variable.name.find('.'));
  const Stored whole(Mat_VarRead(workspace.get(), outermost.c_str()), Mat_VarFree);
  const std::vector<Named> parts = whole ? numeric_parts(*whole) : std::vector<Named>{};
  const auto found = std::ranges::find(parts, variable.name, &Named::first);
  const matvar_t* const stored = found == parts.end() ? nullptr : found->second;
  const Index count = std::reduce(variable.shape.begin(), variable.shape.end(), Index{1}, std::multiplies());
  check_log(file);
  require<FileError>(stored != nullptr && stored->data != nullptr && shape_of(*stored) == variable.shape &&
                         type_of(*stored).bytes == variable.type.bytes &&
                         stored->nbytes == count * Mat_SizeOfClass(stored->class_type),
                     "{}: is damaged: {} cannot be read", file.string(), printable(variable.name));
  // In the order of matio's classes.
  constexpr std::array copiers{interleave<double>,       interleave<float, float>,  interleave<std::int8_t>,
                               interleave<std::uint8_t>, interleave<std::int16_t>,  interleave<std::uint16_t>,
                               interleave<std::int32_t>, interleave<std::uint32_t>, interleave<std::int64_t>,
                               interleave<std::uint64_t>};
  copiers.at(stored->class_type - MAT_C_DOUBLE)(*stored, count, to);
}

}  // namespace
}  // namespace lanewise::io

[[gnu::visibility("default")]] void lanewise_list_mat(const lanewise::io::Path& file,
                                                      std::vector<lanewise::io::Variable>& variables) {
  lanewise::io::list_workspace(file, variables);
}

[[gnu::visibility("default")]] void lanewise_read_mat(const lanewise::io::Path& file,
                                                      const lanewise::io::Variable& variable, void* to) {
  lanewise::io::read_variable(file, variable, to);
}
