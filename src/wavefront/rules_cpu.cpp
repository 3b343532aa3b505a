#include "wavefront/engine.hpp"
#include "wavefront/rules.hpp"

namespace lanewise {

LANEWISE_EXPORT_KERNEL(wavefront::Sweep<wavefront::Warping<float>>)
LANEWISE_EXPORT_KERNEL(wavefront::Sweep<wavefront::Warping<double>>)
LANEWISE_EXPORT_KERNEL(wavefront::Sweep<wavefront::EditBits>)
LANEWISE_EXPORT_KERNEL(wavefront::Sweep<wavefront::AffineGrid<std::int8_t>>)
LANEWISE_EXPORT_KERNEL(wavefront::Sweep<wavefront::AffineGrid<std::int16_t>>)
LANEWISE_EXPORT_KERNEL(wavefront::Sweep<wavefront::AffineBytes>)
LANEWISE_EXPORT_KERNEL(wavefront::Sweep<wavefront::AffineList<std::int16_t>>)
LANEWISE_EXPORT_KERNEL(wavefront::Sweep<wavefront::AffineList<std::int32_t>>)
LANEWISE_EXPORT_KERNEL(wavefront::Trace<wavefront::Warping<double>>)
LANEWISE_EXPORT_KERNEL(wavefront::Trace<wavefront::EditSteps>)
LANEWISE_EXPORT_KERNEL(wavefront::Trace<wavefront::AffineList<std::int32_t>>)

}  // namespace lanewise
