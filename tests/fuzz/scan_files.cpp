// The readers of .npy, .cfl and twix files. None may crash, or take memory out of proportion to its file.
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <stdexcept>

#include "fuzz.hpp"
#include "io/array_file.hpp"
#include "io/npy.hpp"
#include "io/raw.hpp"
#include "io/twix_layout.hpp"

/// AddressSanitizer then ends the program at any absurd request of the heap.
extern "C" const char*
__asan_default_options() {  // NOLINT(*-reserved-identifier, *-identifier-naming, cert-dcl*)
  return "max_allocation_size_mb=64";
}

namespace lanewise::test {
namespace {

namespace twix = io::raw::twix;

const io::Path& folder() {
  static const io::Path path =
      std::filesystem::temp_directory_path() / ("lanewise_fuzz_" + std::to_string(getpid()));
  return path;
}

io::Path save(const char* name, std::string_view bytes) {
  std::filesystem::remove(folder() / name);
  std::ofstream(folder() / name, std::ios::binary) << bytes;
  return folder() / name;
}

/// Arrays do not come from the heap, so their total is watched too, whether `read` succeeds or not.
void within(Index most_bytes, const std::function<void()>& read) {
  take_peak_memory(Device::cpu());
  const auto check = [&] {
    if (take_peak_memory(Device::cpu()) > most_bytes) throw std::length_error("too much memory was taken");
  };
  try {
    read();
  } catch (const OutOfMemory& error) {
    throw std::length_error(error.what());
  } catch (const Error&) {
    check();
    throw;
  }
  check();
}

void read_array(const io::Path& path) {
  within(Index{1} << 20, [&] {
    const io::ArrayFile file = io::ArrayFile::open(path);
    const auto values = file.read_complex();
    const auto real = file.read_real<double>();
    if (real && real->view.shape != values.view.shape) throw std::logic_error("two shapes");
  });
}

template <class T>
void append(std::string& bytes, const T& value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof(value));
}

/// Two measurements with this protocol. `headers` is given the start of each header.
std::string twix_file(std::string_view protocol, std::vector<std::size_t>& headers) {
  constexpr std::uint16_t samples = 16;
  constexpr std::size_t table_bytes = 512;
  std::string measurement;
  append(measurement, std::array<std::uint32_t, 2>{static_cast<std::uint32_t>(21 + protocol.size()), 1});
  measurement.append("MeasYaps", 9);
  append(measurement, static_cast<std::uint32_t>(protocol.size()));
  measurement += protocol;
  std::vector<std::size_t> within_measurement{0};
  for (std::uint16_t number = 0; number < 10; ++number) {
    twix::ScanHeader header{};
    header.flags = number == 8 ? 1U << static_cast<unsigned>(twix::Flag::noise) : number / 9;
    header.samples = samples;
    header.channels = 2;
    header.line = number % 4;
    header.slice = number / 4 % 2;
    header.centre_sample = samples / 2;
    header.centre_line = 2;
    header.position[2] = header.slice;
    header.quaternion[0] = 1;
    within_measurement.push_back(measurement.size() + offsetof(twix::ScanHeader, flags));
    append(measurement, header);
    measurement.append(header.channels * (sizeof(twix::ChannelHeader) + (samples * sizeof(Complex64))), '\1');
  }
  std::string file;
  append(file, std::array<std::uint32_t, 2>{0, 2});
  headers = {0};
  for (const std::size_t offset : {table_bytes, table_bytes + measurement.size()}) {
    headers.push_back(file.size());
    append(file, twix::MeasurementEntry{1, 1, offset, measurement.size(), {}, {}});
    for (const std::size_t header : within_measurement) headers.push_back(offset + header);
  }
  file.resize(table_bytes);
  return file + measurement + measurement;
}

/// The fuzzer mutates the protocol. Its hash chooses the binary fields to spoil, in place, since bytes put in
/// between them would only have every file refused.
void read_twix(std::string_view protocol) {
  std::vector<std::size_t> headers;
  std::string file = twix_file(protocol, headers);
  std::mt19937_64 random(std::hash<std::string_view>()(protocol));
  constexpr std::array<std::uint16_t, 8> extremes{0, 1, 2, 15, 0x100, 0x7FFF, 0x8000, 0xFFFF};
  for (auto changes = random() % 4; changes > 0; --changes) {
    const auto value = random() % 2 == 0 ? extremes.at(random() % extremes.size())
                                         : static_cast<std::uint16_t>(1U << (random() % 16));
    std::memcpy(&file[headers[random() % headers.size()] + (2 * (random() % 44))], &value, sizeof(value));
  }
  if (random() % 16 == 0) file.resize(random() % file.size());
  within(Index{16} << 20, [&] {
    const io::Dataset dataset =
        io::raw::read_dataset({.kspace = save("a.dat", file), .keep_patient = true}, {});
    for (Index index = 0; index < dataset.frames.size(); ++index) {
      if (dataset.frames.read(index).scan.kspace.size() == 0) throw std::logic_error("an empty frame");
    }
  });
}

int fuzz(int argc, char** argv) {
  const std::string elements(96, '\1');
  const std::vector<std::string> numbers{
      "0", "1", "-1", "9", "65535", "4294967296", "9223372036854775807", "1e308", "nan", " ", "\n"};
  const auto with_numbers = [&](std::vector<std::string> tokens) {
    tokens.insert(tokens.end(), numbers.begin(), numbers.end());
    return tokens;
  };
  const Fuzzer npy{
      .seeds = {io::npy_header("<c8", {3, 4}) + elements, io::npy_header(">f2", {2, 3, 8}) + elements,
                io::npy_header("|u1", {96}) + elements},
      .tokens = with_numbers({",", "(", ")", "'", ":", "True", "'shape': (", "<c32", "[", "O", "L"}),
      .read = [](std::string_view bytes) { read_array(save("a.npy", bytes)); },
      .default_runs = 2000};
  // The header's length is put right, so that mutations reach the fields after them.
  Fuzzer npy_fields = npy;
  npy_fields.seeds = {"{'descr': '<c8', 'fortran_order': True, 'shape': (3, 4), }"};
  npy_fields.read = [&](std::string_view header) {
    std::string bytes("\x93NUMPY\2\0", 8);
    append(bytes, static_cast<std::uint32_t>(header.size()));
    read_array(save("a.npy", bytes.append(header) + elements));
  };
  save("a.cfl", elements);
  const Fuzzer cfl{
      .seeds = {"# Dimensions\n3 4 1 1 \n", "# Command\nx\n# Dimensions\r\n1 2 1 3 1 1 2\r\n", "12"},
      .tokens = with_numbers({"#", " 1", "\r", "\t", "\xEF\xBB\xBF", "Dimensions"}),
      .read = [](std::string_view header) { read_array(save("a.hdr", header)); },
      .default_runs = 2000};
  const Fuzzer dat{
      .seeds = {"sKSpace.lBaseResolution = 8\nsKSpace.lPhaseEncodingLines = "
                "4\nsSliceArray.asSlice[0].dReadoutFOV = 80\n"
                "sSliceArray.asSlice[0].dPhaseFOV = 40\nsRXSPEC.alDwellTime[0] = 0x10\n",
                "sKSpace.ucDimension = 4\nsKSpace.lPartitions = 2\nsKSpace.lImagesPerSlab = "
                "2\nsKSpace.dPhaseOversamplingForDialog = 0.5\n",
                "<ParamDouble.\"flReadoutOSFactor\"> { <Precision> 6 2.0 } <ParamLong.\"PatientSex\"> { 1 }\n"
                "<ParamDouble.\"dRawDataCorrectionFactorIm\"> { } { { \"A\" } { 1 } { 2 } { 0 } { \"B\" } { "
                "1 } { 2 } { 0 } }"},
      .tokens = with_numbers({"{", "}", "\"", "<", "=", "0x", "."}),
      .read = read_twix,
      .default_runs = 1500};
  int status = 0;
  for (const Fuzzer* fuzzer : {&npy, &std::as_const(npy_fields), &cfl, &dat})
    status |= fuzzer->run(argc, argv);
  return status;
}

}  // namespace
}  // namespace lanewise::test

int main(int argc, char** argv) {
  std::filesystem::create_directory(lanewise::test::folder());
  const int status = lanewise::test::fuzz(argc, argv);
  std::filesystem::remove_all(lanewise::test::folder());
  return status;
}
