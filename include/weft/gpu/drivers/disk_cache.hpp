#pragma once

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

namespace weft::gpu {

/// Compiled kernels, kept between processes. A file holds a checksum, its whole key, then the
/// binary. Nothing that goes wrong here is an error: the kernel is compiled instead.
class DiskCache {
  using Path = std::filesystem::path;

 public:
  /// WEFT_CACHE_DIR, which turns the cache off if it is empty, or weft/ in the user's cache.
  static Path usual_folder() {
    if (const char* const named = std::getenv("WEFT_CACHE_DIR")) return named;
    if (const char* const all = std::getenv("XDG_CACHE_HOME"); all && *all)
      return Path(all) / "weft";
    if (const char* const home = std::getenv("HOME"); home && *home)
      return Path(home) / ".cache/weft";
    return {};
  }

  explicit DiskCache(const Path& folder = usual_folder(), std::uintmax_t limit = 256 << 20)
      : limit_(limit) {
    std::error_code ignored;
    std::filesystem::create_directories(folder.parent_path(), ignored);
    mkdir(folder.c_str(), S_IRWXU);
    // Entries are code that we run, so nobody else may be able to write them.
    struct stat about{};
    if (stat(folder.c_str(), &about) == 0 && about.st_uid == geteuid() &&
        !(about.st_mode & (S_IWGRP | S_IWOTH)))
      folder_ = folder;
  }

  std::optional<std::string> find(const std::string& key) const {
    std::FILE* const file = folder_.empty() ? nullptr : std::fopen(entry(key).c_str(), "rb");
    if (!file) return {};
    std::string bytes;
    char piece[4096];
    while (const std::size_t count = std::fread(piece, 1, sizeof piece, file))
      bytes.append(piece, count);
    std::fclose(file);
    const std::size_t header = digits + key.size() + 1;
    if (bytes.size() < header) return {};
    std::string binary = bytes.substr(header);
    if (bytes != contents(key, binary)) return {};
    std::error_code ignored;
    std::filesystem::last_write_time(entry(key), std::filesystem::file_time_type::clock::now(),
                                     ignored);
    return binary;
  }

  void store(const std::string& key, const std::string& binary) const {
    if (folder_.empty()) return;
    std::string draft = (folder_ / prefix).string() + "XXXXXX";
    const int file = mkstemp(draft.data());
    if (file < 0) return;
    const std::string bytes = contents(key, binary);
    const bool whole = write(file, bytes.data(), bytes.size()) == std::ssize(bytes);
    if (close(file) != 0 || !whole || std::rename(draft.c_str(), entry(key).c_str()) != 0)
      unlink(draft.c_str());
    trim();
  }

 private:
  static constexpr int digits = 16;
  static constexpr const char* prefix = "weft-kernel-";

  static std::string hash(const std::string& bytes) {
    std::uint64_t fnv = 0xcbf29ce484222325;
    for (const char byte : bytes) fnv = (fnv ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
    char text[digits + 1];
    std::snprintf(text, sizeof text, "%016llx", static_cast<unsigned long long>(fnv));
    return text;
  }
  static std::string contents(const std::string& key, const std::string& binary) {
    return hash(binary) + key + '\0' + binary;
  }
  Path entry(const std::string& key) const { return folder_ / (prefix + hash(key)); }

  // Drops the entries that were used longest ago.
  void trim() const {
    namespace fs = std::filesystem;
    std::vector<std::tuple<fs::file_time_type, std::uintmax_t, std::string>> entries;
    std::uintmax_t total = 0;
    std::error_code error;
    for (fs::directory_iterator it(folder_, error), end; !error && it != end; it.increment(error)) {
      std::error_code gone;
      const std::uintmax_t size = it->file_size(gone);
      if (gone || !it->path().filename().string().starts_with(prefix)) continue;
      entries.emplace_back(it->last_write_time(gone), size, it->path());
      total += size;
    }
    if (total <= limit_) return;
    std::sort(entries.begin(), entries.end());
    for (const auto& [time, size, path] : entries)
      if (total > limit_) {
        unlink(path.c_str());
        total -= size;
      }
  }

  Path folder_;
  std::uintmax_t limit_;
};

}  // namespace weft::gpu
