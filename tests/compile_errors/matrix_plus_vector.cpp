// There is no implicit broadcast between arrays.
// Expected: (same|equal|different|one)[ _]rank|ranks
#include <vector>
#include <weft/weft.hpp>

constexpr auto add_to_rows = weft::fn([](auto matrix, auto offsets) {
#ifdef MISTAKE
  return matrix + offsets;
#else
  return weft::map([&](auto row) { return row + offsets; }, matrix);
#endif
});

weft::Array<int, 2> run(const weft::Array<int, 2>& matrix, const std::vector<int>& offsets) {
  return add_to_rows(matrix, offsets);
}
