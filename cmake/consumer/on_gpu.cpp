// Links and starts whether or not the machine has a GPU driver.

#include <weft/gpu.hpp>
#include <weft/weft.hpp>

#include <iostream>

int main() {
  try {
    std::cout << weft::Gpu::opencl().name() << '\n';
  } catch (const weft::DeviceError& absent) {
    std::cout << absent.what() << '\n';
  }
}
