#pragma once

#include <dlfcn.h>

#include <cstdlib>
#include <string>
#include <vector>
#include <weft/support/error.hpp>

namespace weft::gpu {

/// A shared library that is opened at run time. It stays open: drivers do not survive unloading.
class Library {
 public:
  /// Opens the first of `files` that exists. `remedy` tells the user how to get it.
  Library(const std::string& what, const std::vector<std::string>& files, const std::string& remedy)
      : what_(what) {
    for (const std::string& file : files)
      if ((handle_ = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL))) return;
    throw DeviceError(what + " (" + files.front() + ") could not be loaded; " + remedy);
  }

  void* find(const char* symbol) const {
    if (void* const found = dlsym(handle_, symbol)) return found;
    throw DeviceError(what_ + " has no " + symbol + "; install a newer version");
  }

 private:
  std::string what_;
  void* handle_ = nullptr;
};

/// Where a library of the CUDA toolkit may be, for a driver that supports CUDA `major`. What a
/// newer toolkit builds does not run on that driver, so the unnumbered name comes last.
inline std::vector<std::string> toolkit_files(const std::string& name, int major) {
  constexpr int oldest = 12;
  std::vector<std::string> folders{"", "/usr/local/cuda/lib64/"};
  if (const char* const home = std::getenv("CUDA_HOME"))
    folders.insert(folders.begin() + 1, std::string(home) + "/lib64/");
  std::vector<std::string> files;
  for (int version = major; version >= oldest; --version)
    for (const std::string& folder : folders)
      files.push_back(folder + name + '.' + std::to_string(version));
  for (const std::string& folder : folders) files.push_back(folder + name);
  return files;
}

}  // namespace weft::gpu

// Each API is listed as X(symbol, type) and X(name, the vendor's name, value), so that a test can
// hold the lists against the vendor's headers.
#define WEFT_GPU_IMPORT(symbol, ...)       \
  std::add_pointer_t<__VA_ARGS__> symbol = \
      reinterpret_cast<std::add_pointer_t<__VA_ARGS__>>(library.find(#symbol));
#define WEFT_GPU_CONSTANT(name, vendor_name, value) static constexpr int name = value;
