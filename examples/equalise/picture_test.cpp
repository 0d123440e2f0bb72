#ifdef WEFT_CATCH_V3
#include <catch2/catch_all.hpp>
#else
#include <catch2/catch.hpp>
#endif
#include <stb_image_write.h>

#include <filesystem>
#include <fstream>
#include <string>
#include <tuple>
#include <vector>

#include "picture.hpp"

namespace {

// Six flat 8 by 8 blocks, which JPEG keeps almost exactly, in the order 0 1 2 / 3 4 5.
void write_blocks_as_jpeg(const char* path, char orientation) {
  std::vector<unsigned char> pixels;
  for (int y = 0; y < 16; ++y)
    for (int x = 0; x < 24; ++x)
      pixels.push_back(static_cast<unsigned char>(20 + 40 * (y / 8 * 3 + x / 8)));
  std::string jpeg;
  const auto append = [](void* to, void* bytes, int size) {
    static_cast<std::string*>(to)->append(static_cast<char*>(bytes), size);
  };
  stbi_write_jpg_to_func(append, &jpeg, 24, 16, 1, pixels.data(), 100);

  using namespace std::string_literals;
  const auto exif = "\xff\xe1\0\x22"s + "Exif\0\0MM\0*\0\0\0\x08"s +
                    "\0\x01\x01\x12\0\x03\0\0\0\x01\0"s + orientation + std::string(6, '\0');
  std::ofstream(path, std::ios::binary) << jpeg.insert(2, exif);
}

std::string block_order(const Picture& picture) {
  std::string order;
  for (int y = 4; y < picture.height; y += 8) {
    if (y > 4) order += '/';
    for (int x = 4; x < picture.width; x += 8)
      order +=
          static_cast<char>('0' + picture.samples[(y * picture.width + x) * picture.colours] / 40);
  }
  return order;
}

}  // namespace

TEST_CASE("a PNG keeps its colours, depth and alpha") {
  Picture picture;
  picture.width = 3;
  picture.height = 2;
  picture.colours = GENERATE(1, 3);
  picture.bits = GENERATE(8, 16);
  const bool has_alpha = GENERATE(false, true);
  const auto sample = [&](int i) {
    return static_cast<std::uint16_t>(i * 3571 % picture.levels());
  };
  for (int i = 0; i < 6 * picture.colours; ++i) picture.samples.push_back(sample(i));
  for (int i = 0; has_alpha && i < 6; ++i) picture.alpha.push_back(sample(i + 50));

  write_png(picture, "round-trip.png");
  const Picture read = read_picture("round-trip.png");
  CHECK(std::tie(read.width, read.height, read.colours, read.bits) ==
        std::tie(picture.width, picture.height, picture.colours, picture.bits));
  CHECK(read.samples == picture.samples);
  CHECK(read.alpha == picture.alpha);
}

TEST_CASE("a JPEG is turned as its Exif orientation says") {
  const std::vector<std::string> upright{"012/345",  "210/543",  "543/210",  "345/012",
                                         "03/14/25", "30/41/52", "52/41/30", "25/14/03"};
  const int orientation = GENERATE(range(1, 9));
  write_blocks_as_jpeg("turned.jpg", static_cast<char>(orientation));
  CHECK(block_order(read_picture("turned.jpg")) == upright[orientation - 1]);
}

TEST_CASE("a file that cannot be read or written is an error") {
  write_png(hazy_landscape(), "cut-short.png");
  std::filesystem::resize_file("cut-short.png", 1000);
  CHECK_THROWS_WITH(
      read_picture("cut-short.png"),
      "cannot read cut-short.png: it is not a PNG or JPEG, or it is damaged or too large");
  CHECK_THROWS_WITH(read_picture("absent.png"),
                    "cannot read absent.png: No such file or directory");
  CHECK_THROWS_WITH(write_png(hazy_landscape(), "absent/out.png"),
                    "cannot write absent/out.png: No such file or directory");
}
