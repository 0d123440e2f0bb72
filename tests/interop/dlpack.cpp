#include <weft/dlpack.hpp>

#include "support/support.hpp"

using namespace support;

TEST_CASE("an array goes out through DLPack and comes back, in place") {
  weft::Array<float, 2> array(2, 3);
  array(1, 2) = 7;
  const float* const address = array.data();
  DLManagedTensor* const managed = weft::to_dlpack(std::move(array));
  const DLTensor& tensor = managed->dl_tensor;
  CHECK(tensor.data == address);
  CHECK(tensor.device.device_type == kDLCPU);
  CHECK(std::tuple(tensor.dtype.code, tensor.dtype.bits, tensor.dtype.lanes) ==
        std::tuple(kDLFloat, 32, 1));
  CHECK(Longs{tensor.shape[0], tensor.shape[1], tensor.strides[0], tensor.strides[1]} ==
        Longs{2, 3, 3, 1});
  CHECK(&weft::from_dlpack<const float, 2>(tensor)(1, 2) == address + 5);
  CHECK(weft::from_dlpack<float, 2>(tensor)(1, 2) == 7);
  managed->deleter(managed);
}

TEST_CASE("a view is lent through DLPack with its strides") {
  std::vector<std::uint8_t> cells{1, 2, 3};
  DLManagedTensor* const managed = weft::to_dlpack(weft::reverse(cells));
  CHECK(managed->dl_tensor.dtype.code == kDLUInt);
  CHECK(weft::to_vector(weft::from_dlpack<std::uint8_t>(managed->dl_tensor)) ==
        std::vector<std::uint8_t>{3, 2, 1});
  managed->deleter(managed);
  CHECK(cells[2] == 3);
}

TEST_CASE("a tensor is checked before it is borrowed") {
  Ints cells{0, 1, 2, 3, 4};
  std::int64_t shape[] = {2, 2};
  DLTensor tensor{cells.data(), {kDLCPU, 0}, 2, {kDLInt, 32, 1}, shape, nullptr, sizeof(int)};
  const auto borrow = [&] { return weft::from_dlpack<int, 2>(tensor); };
  CHECK(weft::to_vector(borrow()) == Ints{1, 2, 3, 4});
  CHECK(raises<weft::Error>([&] { return weft::from_dlpack<weft::half, 2>(tensor); },
                            {"float16, not int32"}));
  CHECK(raises<weft::ShapeError>([&] { return weft::from_dlpack<int>(tensor); },
                                 {"rank 1", "[2, 2]"}));
  tensor.byte_offset = 1;
  CHECK(raises<weft::Error>(borrow, {"aligned"}));
  shape[0] = -1;
  CHECK(raises<weft::ShapeError>(borrow, {"[-1, 2]"}));
  tensor.device.device_type = kDLCUDA;
  CHECK(raises<weft::Error>(borrow, {"host memory"}));
}

#ifdef WEFT_TEST_GPUS
TEST_CASE("device arrays pass through DLPack on CUDA alone") {
  for (const auto& named : gpus()) {
    const weft::Gpu& gpu = named.target;
    auto array = weft::to_device(gpu, Ints{1, 2, 3});
    if (gpu.queue().properties().cuda_index < 0) {
      CHECK(
          raises<weft::DeviceError>([&] { return weft::to_dlpack(std::move(array)); }, {"OpenCL"}));
      continue;
    }
    DLManagedTensor* const managed = weft::to_dlpack(std::move(array));
    CHECK(same(weft::to_host(weft::from_dlpack<int>(gpu, managed->dl_tensor)), {1, 2, 3}));
    managed->deleter(managed);
  }
}
#endif
