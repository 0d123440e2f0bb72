// Weft in a .cu file, beside a kernel of the user's own and Thrust.

#include <thrust/device_vector.h>
#include <thrust/reduce.h>

#include <iostream>
#include <vector>
#include <weft/thrust.hpp>

__global__ void count_up(float* xs) { xs[threadIdx.x] = static_cast<float>(threadIdx.x); }

constexpr auto centre = weft::fn([](auto xs) {
  auto mean = weft::sum(xs) / weft::length(xs);
  return weft::map([&](auto x) { return weft::abs(x - mean); }, xs);
});

bool works_on_the_host() {
  const std::vector<float> xs{0, 1, 2, 3};
  const float scale = 2;
  constexpr auto slope = weft::grad(weft::fn([](auto ys) { return weft::sum(weft::exp(ys)); }));
  return centre(xs)(0) == 1.5f && slope(xs)(0) == 1 &&
         weft::eval(weft::sum(weft::map([scale](auto x) { return scale * x; }, xs))) == 12;
}

bool works_on(const weft::Gpu& gpu) {
  thrust::device_vector<float> xs(4);
  count_up<<<1, 4>>>(thrust::raw_pointer_cast(xs.data()));
  const auto distances = centre(weft::device_view(gpu, xs));
  centre.into(weft::device_view(gpu, xs.data(), 4))(distances);
  return thrust::reduce(weft::thrust_begin(distances), weft::thrust_end(distances)) == 4 &&
         xs[0] == 0.5f;
}

int main() {
  if (!works_on_the_host()) return 1;
  int devices = 0;
  if (cudaGetDeviceCount(&devices) == cudaSuccess && devices > 0)
    return works_on(weft::Gpu::cuda()) ? 0 : 1;
  std::cout << "Skipped the part that needs a CUDA device\n";
}
