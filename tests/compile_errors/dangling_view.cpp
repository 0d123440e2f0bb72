// A view may not borrow from a container that is about to be destroyed.
// Expected: deleted|temporary
#include <vector>
#include <weft/weft.hpp>

int first(const std::vector<int>& xs) {
#ifdef MISTAKE
  const auto borrowed = weft::view(std::vector<int>(xs));
#else
  const auto borrowed = weft::view(xs);
#endif
  return borrowed(0);
}
