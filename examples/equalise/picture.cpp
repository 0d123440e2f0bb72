#include "picture.hpp"

#include <libexif/exif-data.h>
#include <png.h>
#include <stb_image.h>

#include <array>
#include <cerrno>
#include <cmath>
#include <csetjmp>
#include <cstdio>
#include <cstring>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>

namespace {

using Path = std::filesystem::path;

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

[[noreturn]] void fail(const std::string& verb, const Path& path, const std::string& reason) {
  throw std::runtime_error("cannot " + verb + " " + path.string() + ": " + reason);
}

// How to find an upright pixel among the stored ones: swap the axes, then mirror them.
struct Orientation {
  bool swap = false, mirror_x = false, mirror_y = false;
};

Orientation exif_orientation(const Path& path) {
  const std::unique_ptr<ExifData, void (*)(ExifData*)> exif(exif_data_new_from_file(path.c_str()),
                                                            exif_data_unref);
  if (!exif) return {};
  const ExifEntry* entry = exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
  if (!entry || entry->format != EXIF_FORMAT_SHORT || entry->size < 2) return {};
  switch (exif_get_short(entry->data, exif_data_get_byte_order(exif.get()))) {
    case 2: return {.mirror_x = true};
    case 3: return {.mirror_x = true, .mirror_y = true};
    case 4: return {.mirror_y = true};
    case 5: return {.swap = true};
    case 6: return {.swap = true, .mirror_y = true};
    case 7: return {.swap = true, .mirror_x = true, .mirror_y = true};
    case 8: return {.swap = true, .mirror_x = true};
    default: return {};
  }
}

template <class Sample>
Picture decode(Sample* (*load)(std::FILE*, int*, int*, int*, int), std::FILE* file,
               const Path& path) {
  int width = 0, height = 0, channels = 0;
  const std::unique_ptr<Sample[], void (*)(void*)> stored(load(file, &width, &height, &channels, 0),
                                                          stbi_image_free);
  if (!stored) fail("read", path, "it is not a PNG or JPEG, or it is damaged or too large");

  const Orientation turn = exif_orientation(path);
  Picture picture;
  picture.width = turn.swap ? height : width;
  picture.height = turn.swap ? width : height;
  picture.colours = channels < 3 ? 1 : 3;
  picture.bits = 8 * sizeof(Sample);
  for (std::int64_t row = 0; row < picture.height; ++row) {
    for (std::int64_t column = 0; column < picture.width; ++column) {
      auto [x, y] = turn.swap ? std::pair(row, column) : std::pair(column, row);
      if (turn.mirror_x) x = width - 1 - x;
      if (turn.mirror_y) y = height - 1 - y;
      const Sample* pixel = &stored[(y * width + x) * channels];
      for (int c = 0; c < picture.colours; ++c) picture.samples.push_back(pixel[c]);
      if (channels > picture.colours) picture.alpha.push_back(pixel[picture.colours]);
    }
  }
  return picture;
}

// PNG interleaves alpha with the colours, and stores the high byte first.
std::vector<png_byte> png_bytes(const Picture& picture) {
  std::vector<png_byte> bytes;
  const auto append = [&](std::uint16_t sample) {
    if (picture.bits == 16) bytes.push_back(static_cast<png_byte>(sample >> 8));
    bytes.push_back(static_cast<png_byte>(sample));
  };
  for (std::int64_t pixel = 0; pixel < std::int64_t{picture.width} * picture.height; ++pixel) {
    for (int c = 0; c < picture.colours; ++c) append(picture.samples[pixel * picture.colours + c]);
    if (!picture.alpha.empty()) append(picture.alpha[pixel]);
  }
  return bytes;
}

// libpng reports errors by longjmp, so nothing here may need a destructor.
bool encode(png_structp png, png_infop info, const Picture& picture,
            const std::vector<png_byte>& bytes) {
  if (setjmp(png_jmpbuf(png))) return false;
  const int type = (picture.colours == 3 ? PNG_COLOR_MASK_COLOR : 0) |
                   (picture.alpha.empty() ? 0 : PNG_COLOR_MASK_ALPHA);
  png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  png_set_IHDR(png, info, picture.width, picture.height, picture.bits, type, PNG_INTERLACE_NONE,
               PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  png_set_compression_level(png, 2);  // The default takes many seconds over a photograph.
  png_write_info(png, info);
  const std::size_t row_bytes = bytes.size() / picture.height;
  for (std::size_t at = 0; at < bytes.size(); at += row_bytes) png_write_row(png, &bytes[at]);
  png_write_end(png, info);
  return true;
}

}  // namespace

Picture read_picture(const Path& path) {
  const File file(std::fopen(path.c_str(), "rb"));
  if (!file) fail("read", path, std::strerror(errno));
  return stbi_is_16_bit_from_file(file.get()) ? decode(stbi_load_from_file_16, file.get(), path)
                                              : decode(stbi_load_from_file, file.get(), path);
}

void write_png(const Picture& picture, const Path& path) {
  const std::vector<png_byte> bytes = png_bytes(picture);
  const File file(std::fopen(path.c_str(), "wb"));
  if (!file) fail("write", path, std::strerror(errno));
  const auto give_up_quietly = [](png_structp png, png_const_charp) { png_longjmp(png, 1); };
  png_structp png =
      png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, give_up_quietly, nullptr);
  png_infop info = png_create_info_struct(png);
  png_init_io(png, file.get());
  const bool written = info && encode(png, info, picture, bytes) && std::fflush(file.get()) == 0;
  const int cause = errno;
  png_destroy_write_struct(&png, &info);
  if (!written) fail("write", path, std::strerror(cause));
}

Picture hazy_landscape() {
  using Colour = std::array<double, 3>;
  const auto scene = [](double x, double y) -> Colour {
    for (int ridge = 4; ridge >= 0; --ridge) {  // From the nearest to the farthest.
      const double crest = 0.42 + 0.11 * ridge + 0.05 * std::sin((4 + ridge) * x + 2.1 * ridge) +
                           0.015 * std::sin(23 * x + 5 * ridge) + 0.004 * std::sin(71 * x - ridge);
      const double light = 0.5 - 0.11 * ridge + 0.7 * (y - crest);
      if (y > crest) return {0.8 * light, light, 0.05 + 0.95 * light};
    }
    const double glow = std::exp(-7 * std::hypot(1.5 * (x - 0.7), y - 0.22));
    return {0.5 + 0.4 * y + 0.5 * glow, 0.62 + 0.25 * y + 0.35 * glow, 0.85};
  };
  Picture picture;
  picture.width = 1920;
  picture.height = 1280;
  picture.colours = 3;
  for (int row = 0; row < picture.height; ++row) {
    for (int column = 0; column < picture.width; ++column) {
      const double dither = std::fmod(0.7549 * column + 0.5698 * row, 1.0);
      for (double light : scene(double(column) / picture.width, double(row) / picture.height))
        picture.samples.push_back(static_cast<std::uint16_t>(110 + 48 * light + dither));
    }
  }
  return picture;
}
