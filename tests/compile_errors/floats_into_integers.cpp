// Floats are not stored into integers silently.
// Expected: (needs|use|with|weft::)[ _]?cast
#include <vector>
#include <weft/weft.hpp>

void halve(std::vector<int>& out, const std::vector<float>& xs) {
#ifdef MISTAKE
  weft::assign(out, weft::view(xs) / 2);
#else
  weft::assign(out, weft::cast<int>(weft::view(xs) / 2));
#endif
}
