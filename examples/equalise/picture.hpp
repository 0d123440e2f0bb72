// Pictures in memory and on disk. Failures throw std::runtime_error with a one-line message.
#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

using Samples = std::vector<std::uint16_t>;

struct Picture {
  int width = 0;
  int height = 0;
  int colours = 1;  // 1 for grey; 3 for red, green and blue.
  int bits = 8;     // Per sample: 8 or 16.
  Samples samples;  // Row by row, with a pixel's colours together.
  Samples alpha;    // One per pixel, or empty.

  std::int64_t levels() const { return std::int64_t{1} << bits; }
};

// Reads a PNG or JPEG. A photograph is turned upright as its Exif orientation says.
Picture read_picture(const std::filesystem::path& path);

void write_png(const Picture& picture, const std::filesystem::path& path);

// Hills in haze, using a fifth of the available levels.
Picture hazy_landscape();
