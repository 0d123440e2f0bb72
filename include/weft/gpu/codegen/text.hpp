#pragma once

#include <concepts>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace weft::gpu {

using Text = std::string;

/// One expression or variable for each field of a tuple.
using Fields = std::vector<Text>;

struct Piece {
  Text text;

  Piece(Text given) : text(std::move(given)) {}
  Piece(const char* given) : text(given) {}
  Piece(std::integral auto number) : text(std::to_string(number)) {}
};

/// The pattern with $0 to $9 replaced.
[[gnu::noinline]] inline Text fill(std::string_view pattern, std::initializer_list<Piece> pieces) {
  Text filled;
  for (std::size_t k = 0; k < pattern.size(); ++k) {
    if (pattern[k] == '$')
      filled += pieces.begin()[pattern[++k] - '0'].text;
    else
      filled += pattern[k];
  }
  return filled;
}

/// The lines that are not blank, indented by their braces.
inline Text indented(std::string_view source) {
  Text result;
  std::size_t depth = 0;
  while (!source.empty()) {
    std::string_view line = source.substr(0, source.find('\n'));
    source.remove_prefix(std::min(source.size(), line.size() + 1));
    line.remove_prefix(std::min(line.size(), line.find_first_not_of(' ')));
    if (line.empty()) continue;
    if (line.front() == '}') --depth;
    result.append(2 * depth, ' ').append(line).push_back('\n');
    if (line.back() == '{') ++depth;
  }
  return result;
}

}  // namespace weft::gpu
