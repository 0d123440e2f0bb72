// in_place refuses an array that is read again afterwards.
// Expected: in_place[^(]*copy
#include <tuple>
#include <vector>
#include <weft/weft.hpp>

constexpr auto clear_first = weft::fn([](auto xs) {
  auto before = weft::scan(weft::plus, 0, xs);
  auto after = weft::update(weft::in_place(before), 0, 0);
#ifdef MISTAKE
  return std::tuple{after, before};
#else
  return std::tuple{after, xs};
#endif
});

weft::Array<int> run(const std::vector<int>& xs) { return std::get<0>(clear_first(xs)); }
