// Times copies between layouts beside a threaded memcpy of as many bytes, and checks them.

#include <weft/weft.hpp>

#include <cstdio>
#include <cstring>
#include <string>

#include "harness/measure.hpp"
#include "peers/loops.hpp"

namespace bench {
namespace {

bool all_right = true;

// Copies what `rearranged` makes of a dense array of that shape into dense memory.
template <class T>
void time_copy(const char* name, const auto& rearranged, auto... shape) {
  const Index count = (Index{shape} * ...);
  Vec<T> in(count), out(count);
  for (Index i = 0; i < count; ++i) in[i] = static_cast<T>(i * 2654435761 % 16777213);
  const auto source = rearranged(weft::view(in.data(), shape...));
  const auto dest = std::apply([&](auto... extents) { return weft::view(out.data(), extents...); },
                               source.lmad().extents);
  const Index moved = dest.size();

  const auto plain = [&] {
    for_each_share(moved, [&](Index, Index begin, Index end) {
      std::memcpy(out.data() + begin, in.data() + begin, (end - begin) * sizeof(T));
    });
  };
  const auto wrong_share = [&] {
    Index wrong = 0;
    for (Index i = 0; i < moved; i += 61) {
      auto at = source.lmad().extents;
      Index rest = i;
      for (auto axis = at.rbegin(); axis != at.rend(); ++axis)
        rest /= std::exchange(*axis, rest % *axis);
      wrong += out[i] != std::apply(source, at);
    }
    return double(wrong);
  };
  const auto spoil = [&] { std::ranges::fill(out, T{}); };
  const Result roof = measure({[] { return 0.0; }, spoil, 0}, {{"", plain}}).results[0];
  const Result copy =
      measure({wrong_share, spoil, 0}, {{"", [&] { weft::assign(dest, source); }}}).results[0];
  all_right = all_right && copy.ok;
  std::printf("| %-38s | %7.2f | %7.2f | %4.0f%% |%s\n", name, copy.median_ms, roof.median_ms,
              100 * roof.median_ms / copy.median_ms, copy.ok ? "" : " wrong");
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  using bench::Index;
  using bench::time_copy;
  const Index k = argc > 1 && std::string(argv[1]) == "--small" ? 64 : 1;
  const auto transposed = [](auto v) { return weft::transpose(v); };
  const auto inner_swapped = [](auto v) { return weft::permute<0, 2, 1>(v); };
  std::puts(
      "| Layout                                 | Weft ms | memcpy  | Share |\n|---|--:|--:|--:|");
  time_copy<float>("Transpose 8192 x 8192", transposed, 8192 / k, 8192);
  time_copy<float>("Transpose 5003 x 7001", transposed, 5003 / k, 7001);
  time_copy<double>("Transpose 3001 x 5003 doubles", transposed, 3001 / k, 5003);
  time_copy<std::uint8_t>("Transpose 9001 x 11003 bytes", transposed, 9001 / k, 11003);
  time_copy<float>(
      "Permute 64 x 64 x 64 x 256", [](auto v) { return weft::permute<2, 0, 3, 1>(v); }, 64 / k, 64,
      64, 256);
  time_copy<float>(
      "Reverse the axes of 31 x 67 x 129 x 101",
      [](auto v) { return weft::permute<3, 2, 1, 0>(v); }, 31, 67 / k, 129, 101);
  time_copy<float>("Interleaved to planar, 3 fields", transposed, 10'000'019 / k, 3);
  time_copy<float>("Planar to interleaved, 3 fields", transposed, 3, 10'000'019 / k);
  time_copy<std::uint8_t>("Interleaved to planar, 3 bytes", transposed, 30'000'001 / k, 3);
  time_copy<float>("Interleaved to planar, 7 fields", transposed, 5'000'011 / k, 7);
  time_copy<float>("Transpose each 5 x 7", inner_swapped, 1'000'003 / k, 5, 7);
  time_copy<float>("Transpose each 2 x 2", inner_swapped, 8'000'009 / k, 2, 2);
  time_copy<float>(
      "Transpose an image of 3 channels", [](auto v) { return weft::permute<1, 0, 2>(v); },
      3001 / k, 4001, 3);
  time_copy<float>(
      "Crop 5003 x 7001", [](auto v) { return weft::slice<1>(v, 3, 6990); }, 5003 / k, 7001);
  time_copy<float>(
      "Crop rows of 24 to 21", [](auto v) { return weft::slice<1>(v, 1, 22); }, 1'500'007 / k, 24);
  time_copy<float>("Reverse", [](auto v) { return weft::reverse(v); }, 30'000'001 / k);
  time_copy<std::uint8_t>(
      "Reverse bytes", [](auto v) { return weft::reverse(v); }, 100'000'007 / k);
  return bench::all_right ? 0 : 1;
}
