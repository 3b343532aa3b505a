#include "wavefront/scoring.hpp"

#include "core/require.hpp"

namespace lanewise {
namespace {

constexpr int case_bit = 'a' - 'A';

constexpr bool is_letter(int byte) {
  return (byte | case_bit) >= 'a' && (byte | case_bit) <= 'z';
}

std::string quoted(char byte) {
  if (byte >= ' ' && byte <= '~') return fmt::format("'{}'", byte);
  return fmt::format("byte {}", static_cast<int>(static_cast<unsigned char>(byte)));
}

void check(const SubstitutionMatrix& matrix) {
  const std::size_t size = matrix.letters.size();
  require(size >= 1 && size <= SubstitutionMatrix::most_letters,
          "the matrix has {} letters; expected 1 to {}", size, SubstitutionMatrix::most_letters);
  require(matrix.scores.size() == size * size, "the matrix has {} scores for {} letters; expected {}",
          matrix.scores.size(), size, size * size);
  for (const int score : matrix.scores) {
    if (score < -127 || score > 127) fail("the matrix holds the score {}; expected -127 to 127", score);
  }
}

std::u32string gapped(std::u32string_view sequence, Index first, std::string_view operations, char gap) {
  std::u32string text;
  for (const char operation : operations) text += operation == gap ? U'-' : sequence.at(first++);
  return text;
}

}  // namespace

AlignMode parse_align_mode(std::string_view name) {
  require(name == "local" || name == "global", "mode is '{}'; expected local or global", name);
  return name == "local" ? AlignMode::local : AlignMode::global;
}

std::string Alignment::cigar() const {
  std::string text;
  for (std::size_t first = 0; first < operations.size();) {
    const std::size_t end =
        std::min(operations.find_first_not_of(operations[first], first), operations.size());
    text += std::to_string(end - first) + operations[first];
    first = end;
  }
  return text;
}

std::u32string Alignment::gapped_x(std::u32string_view x) const {
  return gapped(x, x_begin, operations, 'D');
}

std::u32string Alignment::gapped_y(std::u32string_view y) const {
  return gapped(y, y_begin, operations, 'I');
}

namespace wavefront {

std::array<int, 256> letters_for_bytes(const SubstitutionMatrix& matrix) {
  std::array<int, 256> letters{};
  letters.fill(-1);
  for (int i = 0; i < std::ssize(matrix.letters); ++i) {
    const auto byte = static_cast<unsigned char>(matrix.letters[i]);
    int& letter = letters[is_letter(byte) ? byte & ~case_bit : byte];
    if (letter >= 0) fail("the matrix has the letter {} twice", quoted(matrix.letters[i]));
    letter = i;
  }
  const bool is_nucleic = letters['L'] < 0 && letters['E'] < 0;
  if (is_nucleic && letters['U'] < 0) letters['U'] = letters['T'];
  const int stand_in = letters['X'] < 0 && is_nucleic ? letters['N'] : letters['X'];
  for (int byte = 'A'; byte <= 'Z'; ++byte) {
    if (letters[byte] < 0) letters[byte] = stand_in;
    letters[byte | case_bit] = letters[byte];
  }
  return letters;
}

Scoring::Scoring(std::span<const std::string> xs, std::span<const std::string> ys,
                 const AlignOptions& options)
    : is_local_(options.mode == AlignMode::local),
      are_same_(xs.data() == ys.data()),
      open_(options.gap_open),
      extend_(options.gap_extend) {
  constexpr int most_gap_cost = 1 << 20;
  require(extend_ >= 0 && open_ >= extend_ && open_ <= most_gap_cost,
          "gap_open is {} and gap_extend is {}; expected costs with 0 <= gap_extend <= gap_open <= {}", open_,
          extend_, most_gap_cost);
  check(options.matrix);
  xs_ = append(xs, "xs", options.matrix);
  if (!are_same_) ys_ = append(ys, "ys", options.matrix);
  number_letters(options.matrix);

  // Tiles pad the rows, and 32 bits must hold those too.
  constexpr Index padding = 1024;
  const Index m = longest_of(this->xs());
  const Index n = longest_of(this->ys());
  constexpr Index most = std::numeric_limits<std::int32_t>::max();
  require(highest_ * (std::min(m, n) + 1) < most && suits<std::int32_t>(m + padding, n + padding),
          "sequences of lengths {} and {} could score past 32 bits with this matrix and these gap costs", m,
          n);
}

std::vector<Member> Scoring::append(std::span<const std::string> sequences, std::string_view name,
                                    const SubstitutionMatrix& matrix) {
  require(sequences.size() <= longest_sequence, "{} has {} sequences; expected at most {}", name,
          sequences.size(), longest_sequence);
  const std::array<int, 256> letters = letters_for_bytes(matrix);
  std::vector<Member> members;
  members.reserve(sequences.size());
  for (const std::string& sequence : sequences) {
    const auto index = static_cast<int>(members.size());
    if (sequence.size() > longest_sequence) {
      fail("{}[{}] has length {}; expected at most {}", name, index, sequence.size(), longest_sequence);
    }
    members.push_back(
        {.first_step = std::ssize(residues_), .length = static_cast<int>(sequence.size()), .index = index});
    residues_.resize(residues_.size() + sequence.size());
    std::uint8_t* to = residues_.data() + members.back().first_step;
    for (const char& byte : sequence) {
      const int letter = letters[static_cast<unsigned char>(byte)];
      if (letter < 0) {
        fail("{}[{}] holds {} at position {}; expected one of {}", name, index, quoted(byte),
             &byte - sequence.data(), matrix.letters);
      }
      *to++ = static_cast<std::uint8_t>(letter);
    }
  }
  return members;
}

void Scoring::number_letters(const SubstitutionMatrix& matrix) {
  std::array<std::uint8_t, table_side> numbers{};
  for (const std::uint8_t letter : residues_) numbers[letter] = 1;
  std::vector<std::size_t> used;
  for (std::size_t letter = 0; letter < matrix.letters.size(); ++letter) {
    if (numbers[letter] == 0) continue;
    numbers[letter] = static_cast<std::uint8_t>(used.size());
    used.push_back(letter);
  }
  for (std::uint8_t& letter : residues_) letter = numbers[letter];
  letters_ = std::max(1, static_cast<int>(used.size()));

  table_.resize(std::size_t{2} * table_side * table_side);
  for (std::size_t x = 0; x < used.size(); ++x) {
    for (std::size_t y = 0; y < used.size(); ++y) {
      const int score = matrix.scores[(used[x] * matrix.letters.size()) + used[y]];
      table_[(x * table_side) + y] = table_[((table_side + y) * table_side) + x] =
          static_cast<std::int8_t>(score);
      is_symmetric_ = is_symmetric_ && score == matrix.scores[(used[y] * matrix.letters.size()) + used[x]];
      lowest_ = std::min<Index>(lowest_, score);
      highest_ = std::max<Index>(highest_, score);
    }
  }
}

}  // namespace wavefront
}  // namespace lanewise
