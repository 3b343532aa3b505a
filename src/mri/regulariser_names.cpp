#include <algorithm>

#include "core/require.hpp"
#include "lanewise/mri.hpp"

namespace lanewise::mri {
namespace {

constexpr std::array<std::string_view, 4> space_names{"l2", "wavelet", "tv", "anatomical"};
constexpr std::array<std::string_view, 3> time_names{"none", "tv", "wavelet"};

}  // namespace

Regulariser parse_regulariser(std::string_view name) {
  const auto* found = std::ranges::find(space_names, name);
  require(found != space_names.end(), "the regulariser is '{}'; expected l2, wavelet, tv or anatomical",
          name);
  return static_cast<Regulariser>(found - space_names.begin());
}

TimeRegulariser parse_time_regulariser(std::string_view name) {
  const auto* found = std::ranges::find(time_names, name);
  require(found != time_names.end(), "the regulariser along time is '{}'; expected none, tv or wavelet",
          name);
  return static_cast<TimeRegulariser>(found - time_names.begin());
}

std::string to_string(Regulariser regulariser) {
  return std::string(space_names.at(static_cast<std::size_t>(regulariser)));
}

std::string to_string(TimeRegulariser regulariser) {
  return std::string(time_names.at(static_cast<std::size_t>(regulariser)));
}

}  // namespace lanewise::mri
