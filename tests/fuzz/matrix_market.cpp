#include "io/matrix_market.hpp"

#include <stdexcept>

#include "fuzz.hpp"

namespace lanewise::io {
namespace {

void expect(bool condition, const char* fault) {
  if (!condition) throw std::logic_error(fault);
}

void require_bytes(Index bytes) {
  expect(bytes >= 0, "a negative size");
  if (bytes > 100'000) throw OutOfMemory("too large");
}

void check(std::string_view text) {
  const StoredMatrix matrix = parse_matrix_market(
      {.text = text, .name = "a.mtx", .require_bytes = require_bytes, .report = [](Index) {}});
  const Index rows = matrix.shape.at(0);
  const Index columns = matrix.shape.at(1);
  const std::vector<Index>& starts = matrix.row_starts;
  const Index entries = starts.empty() ? rows * columns : starts.at(rows);
  expect(std::ssize(matrix.numbers) == entries * matrix.parts(), "the values are miscounted");
  for (Index row = 0; row < rows && !starts.empty(); ++row) {
    expect(starts.at(row) <= starts.at(row + 1), "the rows are out of order");
    for (Index entry = starts.at(row), previous = -1; entry < starts.at(row + 1); ++entry) {
      expect(matrix.columns.at(entry) > previous && matrix.columns.at(entry) < columns,
             "a column is out of place");
      previous = matrix.columns.at(entry);
    }
  }
}

}  // namespace
}  // namespace lanewise::io

int main(int argc, char** argv) {
  const lanewise::test::Fuzzer fuzzer{
      .seeds = {"%%MatrixMarket matrix coordinate real general\n%\n3 4 3\n3 4 1.5\n3 2 -2e3\n3 4 1D0\n",
                "%%MatrixMarket matrix coordinate complex hermitian\n2 2 3\n1 1 2 0\n2 1 1 -1\n2 2 3 0",
                "%%MatrixMarket matrix coordinate pattern symmetric\r\n9 9 3\r\n9 1\r\n2 7\r\n9 1\r\n",
                "%%MatrixMarket matrix array integer skew-symmetric\n3 3\n1\n2\n3\n",
                "%%MatrixMarket matrix array complex general\n2 1\n1 2\n3 4\n",
                "%%MatrixMarket vector coordinate real general\n5 1\n4 +1\n"},
      .tokens = {"0",
                 "1",
                 "2",
                 "9",
                 "-",
                 "+",
                 ".",
                 "e",
                 "D",
                 " ",
                 "\t",
                 "\n",
                 "\r",
                 "%",
                 "nan",
                 "1e999",
                 "2147483647",
                 "2147483647 2147483647",
                 "9223372036854775807",
                 "1 1 1\n",
                 "\xEF\xBB\xBF",
                 "symmetric",
                 "array"},
      .read = lanewise::io::check,
      .default_runs = 20'000};
  return fuzzer.run(argc, argv);
}
