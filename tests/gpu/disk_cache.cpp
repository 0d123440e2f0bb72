// The cache of compiled kernels on disk.
#include <filesystem>
#include <fstream>
#include <thread>

#include "gpu/watch.hpp"

namespace fs = std::filesystem;
using weft::gpu::DiskCache;

namespace {

struct Folder {
  fs::path path;

  Folder() {
    std::string name = fs::temp_directory_path() / "weft-test-XXXXXX";
    REQUIRE(mkdtemp(name.data()));
    path = name;
  }
  ~Folder() { fs::remove_all(path); }
};

const std::string binary("bi\0nary", 7);

}  // namespace

TEST_CASE("an entry is found by its key alone, and only its owner can read it") {
  const Folder folder;
  DiskCache(folder.path / "a/b").store("key", binary);
  const DiskCache later(folder.path / "a/b");
  CHECK(later.find("key") == binary);
  CHECK_FALSE(later.find("other key"));
  CHECK(fs::status(folder.path / "a/b").permissions() == fs::perms::owner_all);
}

TEST_CASE("a damaged entry is a miss") {
  const Folder folder;
  const DiskCache cache(folder.path);
  cache.store("key", binary);
  const fs::path entry = fs::directory_iterator(folder.path)->path();
  for (const auto size : {fs::file_size(entry) + 1, fs::file_size(entry) - 1, std::uintmax_t{0}}) {
    fs::resize_file(entry, size);
    CHECK_FALSE(cache.find("key"));
    cache.store("key", binary);
    CHECK(cache.find("key") == binary);
  }
}

TEST_CASE("a folder that cannot be made, or that others can write, is not used") {
  const Folder folder;
  std::ofstream(folder.path / "file") << "in the way";
  fs::create_directory(folder.path / "open");
  fs::permissions(folder.path / "open", fs::perms::all);
  for (const fs::path& path : {folder.path / "file/cache", folder.path / "open", fs::path()}) {
    DiskCache(path).store("key", binary);
    CHECK_FALSE(DiskCache(path).find("key"));
  }
}

TEST_CASE("the oldest entries go when the cache is full, and other files stay") {
  const Folder folder;
  std::ofstream(folder.path / "notes") << std::string(5000, 'x');
  const DiskCache cache(folder.path, 2500);
  for (const char* key : {"first", "second", "third"}) {
    for (const auto& file : fs::directory_iterator(folder.path))
      fs::last_write_time(file, file.last_write_time() - std::chrono::hours(1));
    cache.store(key, std::string(1000, 'b'));
  }
  CHECK_FALSE(cache.find("first"));
  CHECK(cache.find("second"));
  CHECK(cache.find("third"));
  CHECK(fs::exists(folder.path / "notes"));
}

TEST_CASE("a reader never sees an entry that is being replaced") {
  const Folder folder;
  const std::string large(200'000, 'b');
  DiskCache(folder.path).store("key", large);
  std::thread writer([&] {
    for (int k = 0; k < 50; ++k) DiskCache(folder.path).store("key", large);
  });
  int found = 0;
  for (int k = 0; k < 50; ++k) found += DiskCache(folder.path).find("key") == large ? 1 : 0;
  writer.join();
  CHECK(found == 50);
}
