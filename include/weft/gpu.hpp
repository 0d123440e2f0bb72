#pragma once

// Weft on a GPU: weft::Gpu, weft::best, DeviceArray and DeviceView. It needs no CUDA or OpenCL
// headers, and loads the drivers only when a GPU is asked for. docs/gpu.md is the manual.

#include <weft/gpu/lang/device_data.hpp>
#include <weft/weft.hpp>
