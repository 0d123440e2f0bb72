// What NVRTC makes of the benchmarks' kernels, as they would be scheduled on an H100. Nothing runs.
#include "gpu/watch.hpp"
#include "programs/all_pairs.hpp"
#include "programs/flat.hpp"
#include "programs/irregular.hpp"
#include "programs/reorder.hpp"
#include "programs/rows.hpp"
#include "programs/stencils.hpp"

using namespace support;
using namespace weft::gpu;
namespace programs = bench::programs;

namespace {

// The PTX and the compiler's report of the kernels that were launched.
std::string launched;

class PretendH100 final : public Driver {
 public:
  explicit PretendH100(int /*index*/) {
    properties_ = {"no GPU",
                   "reports of " + nvrtc_.version() + cuda_prelude,
                   132,
                   1024,
                   Index{80} << 30,
                   48 << 10,
                   true,
                   true};
  }

  Address allocate(std::size_t bytes) override { return std::exchange(next_, next_ + bytes); }
  void free(Address) noexcept override {}
  void upload(Stream, Address, const void*, std::size_t) override {}
  void download(Stream, void* to, Address, std::size_t bytes) override {
    std::memset(to, 0, bytes);
  }
  void copy(Stream, Address, Address, std::size_t) override {}
  void fill(Stream, Address, std::uint8_t, std::size_t) override {}
  void synchronize(Stream) override {}

  std::string compile(const std::string& kernel) override {
    const Nvrtc::Output output = nvrtc_.compile(kernel, 90);
    REQUIRE(output.cubin.starts_with("\177ELF"));
    return output.log + output.ptx;
  }
  Function load(const std::string& binary) override { return &kernels_.emplace_back(binary); }
  void launch(Stream, Function function, std::int64_t, int, std::span<const Argument>) override {
    launched += *static_cast<const std::string*>(function);
  }

 private:
  Nvrtc nvrtc_;
  std::list<std::string> kernels_;
  Address next_ = Address{1} << 62;
};

int occurrences(const std::string& words) {
  int count = 0;
  for (std::size_t at = 0; (at = launched.find(words, at)) != std::string::npos; ++at) ++count;
  return count;
}

// Whether the kernels of a call keep everything in registers, and hold each of these instructions.
Verdict compiles_to(auto call, const std::vector<std::string>& instructions) {
  launched.clear();
  static_cast<void>(call());
  if (occurrences(" 0 bytes stack frame, 0 bytes spill stores") != occurrences(".entry"))
    return complain("uses local memory:\n", launched.substr(0, launched.find(".version")));
  // Whether a load may use the read-only path is the compiler's business.
  for (std::size_t at = 0; (at = launched.find(".nc.", at)) != std::string::npos;)
    launched.erase(at, 3);
  if (occurrences("membar") > 0 && occurrences("atom.global.cas") == 0)
    return complain("has a fence");
  if (occurrences(".f64") > 0) return complain("computes with doubles");
  for (const std::string& instruction : instructions)
    if (occurrences(instruction) == 0) return complain("has no ", instruction);
  return {};
}

}  // namespace

TEST_CASE("the benchmarks' kernels have wide accesses and shuffles, and do not spill") {
  std::optional<weft::Gpu> found;
  try {
    found.emplace(Queue{&Engine::open<PretendH100>(0)});
  } catch (const weft::DeviceError& absent) {
    WARN("Skipped: " << absent.what());
    return;
  }
  const weft::Gpu& gpu = *found;
  const weft::DeviceArray<float> xs(gpu, 1 << 26);
  const weft::DeviceArray<int> keys(gpu, 1 << 26);
  const weft::DeviceArray<float, 2> square(gpu, 4096, 4096), tall(gpu, 1 << 20, 16),
      wide(gpu, 3, 1 << 26);
  const std::string load = "ld.global.v4", store = "st.global.v4", shuffle = "shfl.sync.up";

  CHECK(compiles_to([&] { return programs::sumsq(xs); }, {load, shuffle}));
  CHECK(compiles_to([&] { return programs::mss(keys); }, {load, shuffle}));
  CHECK(compiles_to([&] { return programs::prefix(keys); }, {load, "st.shared", shuffle}));
  CHECK(compiles_to([&] { return programs::linrec(xs, xs); }, {load, "st.shared", shuffle}));
  CHECK(compiles_to([&] { return programs::filter_map(xs); }, {load, shuffle}));
  CHECK(compiles_to([&] { return programs::histogram(keys, 256); }, {load, "atom.shared.add"}));
  CHECK(compiles_to([&] { return programs::histogram(keys, 1 << 20); }, {load, "atom.global.add"}));
  CHECK(compiles_to([&] { return weft::eval(square * 2.f); }, {load, store}));
  CHECK(compiles_to([&] { return programs::softmax(square); }, {load, store, shuffle}));
  CHECK(compiles_to([&] { return programs::normalise(tall); }, {load, store}));
  CHECK(compiles_to([&] { return programs::normalise(wide); }, {load, store, shuffle}));
  CHECK(compiles_to([&] { return programs::matmul(square, square); },
                    {"ld.shared.v4", "fma.rn.f32"}));
  CHECK(compiles_to([&] { return programs::spmv(keys, keys, xs, xs); }, {"atom.global.cas"}));
  CHECK(compiles_to([&] { return programs::sort(xs); }, {"vote.sync.ballot"}));
  CHECK(compiles_to([&] { return programs::transpose(square); }, {"st.shared"}));
  CHECK(compiles_to([&] { return programs::stencil(square, 2); }, {load, store, "mul.wide.s32"}));
  CHECK(compiles_to(
      [&] { return programs::kmeans(tall, weft::DeviceArray<float, 2>(gpu, 64, 16)); }, {load}));
  CHECK(compiles_to([&] { return programs::mandelbrot(gpu, 64); }, {"fma.rn.f32"}));
}
