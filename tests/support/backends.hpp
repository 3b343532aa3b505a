#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "lanewise/device.hpp"
#include "lanewise/error.hpp"

namespace lanewise {

// NOLINTNEXTLINE(readability-identifier-naming): GoogleTest looks for this name
inline void PrintTo(const Execution& execution, std::ostream* out) {
  *out << (execution.instruction_set ? to_string(*execution.instruction_set) : "cuda");
}

}  // namespace lanewise

namespace lanewise::test {

/// Every instruction set of this CPU, and the first GPU if there is one.
inline std::vector<Execution> backends() {
  std::vector<Execution> all;
  for (const InstructionSet set : instruction_sets())
    all.push_back({.device = Device::cpu(), .instruction_set = set});
  if (devices().size() > 1) all.push_back({.device = Device::cuda()});
  return all;
}

inline std::string backend_name(const testing::TestParamInfo<Execution>& info) {
  return testing::PrintToString(info.param);
}

/// A suite whose tests run on every back end.
class BackendTest : public testing::TestWithParam<Execution> {
 protected:
  static const Execution& execution() { return GetParam(); }
  static Device device() { return GetParam().device.value_or(Device::cpu()); }
};

/// Matches a callable that throws `Failure` with `text` in its message.
template <class Failure = InvalidArgument>
auto refuses_with(const std::string& text) {
  return testing::ThrowsMessage<Failure>(testing::HasSubstr(text));
}

}  // namespace lanewise::test

#define LANEWISE_ON_EVERY_BACKEND(Suite)                                             \
  INSTANTIATE_TEST_SUITE_P(On, Suite, testing::ValuesIn(lanewise::test::backends()), \
                           lanewise::test::backend_name)
