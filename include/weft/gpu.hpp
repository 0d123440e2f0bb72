#pragma once

// Weft on a GPU: weft::Gpu, weft::best, DeviceArray and DeviceView. It needs no CUDA or OpenCL
// headers, and loads the drivers only when a GPU is asked for. docs/gpu.md is the manual.

// clang-format off: in this order, an error shows a shorter chain of includes.
#include <weft/weft.hpp>
#include <weft/gpu/lang/device_data.hpp>
// clang-format on
