#include <dcmtk/dcmdata/dcdeftag.h>
#include <dcmtk/dcmdata/dcdict.h>
#include <dcmtk/dcmdata/dcfilefo.h>
#include <dcmtk/dcmdata/dcostrmb.h>

#include <dlfcn.h>

#include <map>

#include "core/require.hpp"
#include "core/text.hpp"
#include "io/dicom.hpp"

namespace lanewise::io {
namespace {

void check(const OFCondition& outcome, std::string_view what) {
  require<FileError>(outcome.good(), "DCMTK cannot write {}: {}", what, outcome.text());
}

/// A wheel brings DCMTK to systems that lack its dictionary, so it has a copy beside this module.
bool load_dictionary() {
  DCM_dcmdataLogger.setLogLevel(OFLogger::OFF_LOG_LEVEL);
  if (dcmDataDict.isDictionaryLoaded()) return true;
  Dl_info module{};
  if (dladdr(reinterpret_cast<void*>(&load_dictionary), &module) == 0) return false;
  const bool loaded =
      dcmDataDict.wrlock().loadDictionary(Path(module.dli_fname).replace_filename("dicom.dic").c_str());
  dcmDataDict.wrunlock();
  return loaded;
}

/// DCMTK searches its whole dictionary for a keyword.
const DcmTag& tag_named(const std::string& keyword) {
  thread_local std::map<std::string, DcmTag> known;
  if (!known.contains(keyword)) {
    DcmTag tag;
    check(DcmTag::findTagFromName(keyword.c_str(), tag), keyword);
    if (tag.getEVR() == EVR_xs) tag.setVR(EVR_US);  // signed or not, as the pixels are
    known.emplace(keyword, tag);
  }
  return known.at(keyword);
}

void put(DcmItem& dataset, const std::string& keywords, const std::string& value) {
  DcmItem* item = &dataset;
  const std::vector<std::string_view> path = split(keywords, "/");
  for (const std::string_view sequence : std::span(path).first(path.size() - 1))
    check(item->findOrCreateSequenceItem(tag_named(std::string(sequence)), item), keywords);
  check(item->putAndInsertString(tag_named(std::string(path.back())), value.c_str()), keywords);
}

std::string encode(const Facts& attributes, std::span<const std::uint16_t> pixels) {
  static const bool has_dictionary = load_dictionary();
  require<FileError>(has_dictionary, "DCMTK has no dictionary; set DCMDICTPATH to its dicom.dic");
  DcmFileFormat file;
  DcmDataset& dataset = *file.getDataset();
  for (const auto& [keywords, value] : attributes) put(dataset, keywords, value);
  check(dataset.putAndInsertUint16Array(DCM_PixelData, pixels.data(), pixels.size()), "the pixels");

  constexpr std::size_t room_for_attributes = 1U << 14U;
  std::string bytes(pixels.size_bytes() + room_for_attributes, '\0');
  DcmOutputBufferStream stream(bytes.data(), std::ssize(bytes));
  file.transferInit();
  const OFCondition outcome =
      file.write(stream, EXS_LittleEndianExplicit, EET_ExplicitLength, nullptr, EGL_withoutGL);
  file.transferEnd();
  check(outcome, "an image");
  void* first = nullptr;
  offile_off_t length = 0;
  stream.flushBuffer(first, length);
  bytes.resize(length);
  return bytes;
}

}  // namespace
}  // namespace lanewise::io

[[gnu::visibility("default")]] void lanewise_encode_dicom(const lanewise::io::Facts& attributes,
                                                          std::span<const std::uint16_t> pixels,
                                                          std::string& bytes) {
  bytes = lanewise::io::encode(attributes, pixels);
}
