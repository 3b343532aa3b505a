#include "bindings.hpp"
#include "lanewise/warp_patterns.hpp"

namespace lanewise::python {
namespace {

/// (element bytes, banks, bank bytes)
using MemoryFields = std::tuple<int, int, int>;

warp::Memory memory_of(const MemoryFields& fields) {
  const auto [element_bytes, banks, bank_bytes] = fields;
  return {.element_bytes = element_bytes, .banks = banks, .bank_bytes = bank_bytes};
}

auto report_banks(const MemoryFields& memory, const View<const Index>& elements, Index columns, Index padding,
                  const Execution& execution) {
  warp::BankReport report =
      warp::report_banks(memory_of(memory), elements, {.columns = columns, .padding = padding}, execution);
  std::vector<std::tuple<Index, Index, int>> costs;
  costs.reserve(report.by_access.size());
  for (const warp::BankConflicts& cost : report.by_access)
    costs.emplace_back(cost.passes, cost.count(), cost.ways);
  return std::tuple(std::move(report.elements), std::move(report.banks), std::move(costs));
}

auto report_activity(const View<const bool>& activity) {
  const warp::ActivityReport report = warp::report_activity(activity);
  std::vector<double> shares;
  shares.reserve(report.by_lane.size());
  for (const warp::Utilisation& lane : report.by_lane) shares.push_back(lane.share());
  return std::tuple(report.total.share(), report.total.busy, report.total.total, std::move(shares));
}

}  // namespace

void bind_warp(nb::module_& module) {
  module.def("warp_tile", [](Index rows, Index columns, std::string_view walk, int lanes) {
    return warp::tile_accesses(rows, columns, warp::parse_walk(walk), lanes);
  });
  module.def("warp_banks", &report_banks, WithoutGil());
  module.def(
      "warp_smallest_padding",
      [](const MemoryFields& memory, const View<const Index>& elements, Index columns,
         const Execution& execution) {
        return warp::smallest_padding(memory_of(memory), elements, columns, execution);
      },
      WithoutGil());
  module.def("warp_wavefront", &warp::wavefront_activity, nb::arg(), nb::arg().none());
  module.def("warp_multisection", &warp::multisection_activity);
  module.def("warp_activity", &report_activity, WithoutGil());
}

}  // namespace lanewise::python
