#include <fmt/format.h>

#include <algorithm>

#include "core/require.hpp"
#include "io/magnitudes.hpp"
#include "io/raw.hpp"
#include "io/variables.hpp"
#include "lanewise/io.hpp"

namespace lanewise::io {
namespace {

std::string name_of(Format format) {
  if (format == Format::cfl) return "BART .cfl";
  if (format == Format::mat) return "MATLAB .mat";
  return format == Format::npy ? "NumPy .npy" : "NumPy .npz";
}

Facts describe_variables(const Path& file) {
  Facts facts{{"format", name_of(input_format(file))}};
  for (const Variable& variable : list_variables(file))
    facts.emplace_back("variable", fmt::format("{} {}", listing({variable}), variable.type.name()));
  return facts;
}

Facts describe_array(const ArrayFile& file) {
  const auto values = file.read_complex().memory;
  float largest = 0;
  Index zeros = 0;
  Index non_finite = 0;
  for (const Complex64 value : std::span(values->data(), values->size())) {
    const float size = magnitude(value);
    if (std::isfinite(size)) {
      largest = std::max(largest, size);
    } else {
      ++non_finite;
    }
    if (size == 0) ++zeros;
  }
  return {{"format", name_of(file.format)},
          {"shape", to_string(file.shape)},
          {"type", file.type.name()},
          {"order", file.column_major ? "first axis fastest" : "last axis fastest"},
          {"largest", fmt::format("{:.6g}", largest)},
          {"zeros", fmt::format("{} of {}", zeros, values->size())},
          {"non-finite", std::to_string(non_finite)}};
}

std::string describe_space(const raw::Space& space) {
  return fmt::format("{} over {:g} mm", fmt::join(space.matrix, " x "),
                     fmt::join(space.field_of_view, " x "));
}

Facts describe_scan(const raw::Contents& contents) {
  const raw::Routing routing = route(contents);
  Facts facts = contents.facts;
  for (const raw::Encoding& encoding : contents.encodings) {
    facts.emplace_back("trajectory", encoding.trajectory);
    facts.emplace_back("encoded", describe_space(encoding.encoded));
    facts.emplace_back("recon", describe_space(encoding.recon));
  }
  if (contents.slices) {
    facts.emplace_back("slices", std::to_string(contents.slices->shape[0]));
    facts.emplace_back("coils", std::to_string(contents.slices->shape[1]));
    return facts;
  }
  const auto count = [](const std::map<raw::FrameKey, raw::Records>& frames) {
    std::size_t total = 0;
    for (const auto& [key, records] : frames) total += records.size();
    return std::to_string(total);
  };
  facts.emplace_back("acquisitions", std::to_string(contents.records.size()));
  facts.emplace_back("imaging", count(routing.imaging));
  if (!routing.calibration.empty()) facts.emplace_back("calibration", count(routing.calibration));
  if (!routing.noise.empty()) facts.emplace_back("noise", std::to_string(routing.noise.size()));
  if (!contents.unsupported.empty()) facts.emplace_back("unsupported", contents.unsupported);
  if (!routing.left_out.empty()) facts.emplace_back("left out", routing.left_out_summary());
  if (routing.imaging.empty()) return facts;
  const raw::Record& first = *routing.imaging.begin()->second.front();
  facts.emplace_back("coils", std::to_string(first.coils));
  facts.emplace_back("samples", std::to_string(first.samples));
  for (int counter = 0; const auto& [name, dimension] : raw::frame_counters) {
    const std::size_t values = routing.values_of(counter++).size();
    if (values > 1) facts.emplace_back(fmt::format("{}s", name), std::to_string(values));
  }
  return facts;
}

}  // namespace

Facts describe(const Path& path) {
  if (const auto [file, name] = split_variable(path); has_variables(input_format(path)) && name.empty())
    return describe_variables(file);
  return is_raw_scan(input_format(path)) ? describe_scan(raw::read_contents({.kspace = path}))
                                         : describe_array(ArrayFile::open(path));
}

}  // namespace lanewise::io
