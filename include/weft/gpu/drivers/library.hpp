#pragma once

#include <dlfcn.h>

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

}  // namespace weft::gpu

// Each API is listed as X(symbol, type) and X(name, the vendor's name, value), so that a test can
// hold the lists against the vendor's headers.
#define WEFT_GPU_IMPORT(symbol, ...)       \
  std::add_pointer_t<__VA_ARGS__> symbol = \
      reinterpret_cast<std::add_pointer_t<__VA_ARGS__>>(library.find(#symbol));
#define WEFT_GPU_CONSTANT(name, vendor_name, value) static constexpr int name = value;
