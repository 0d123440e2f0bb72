#include <thread>
#include <weft/profile.hpp>

#include "support/support.hpp"

using namespace support;

namespace {

Verdict mentions(const std::string& text, const std::vector<std::string>& parts) {
  for (const std::string& part : parts)
    if (text.find(part) == std::string::npos) return complain(text, " does not mention ", part);
  return {};
}

constexpr int first_line = __LINE__ + 2;
constexpr auto centre = weft::fn([](auto xs) {
  auto squares = xs * xs;
  auto total = weft::sum(squares);
  return xs - total;
});
const std::string summing =
    "kernel 1 (map, reduce) at inspection.cpp:" + std::to_string(first_line) + ", " +
    std::to_string(first_line + 1);
const std::string centring = "kernel 2 (map) at inspection.cpp:" + std::to_string(first_line + 2);

const Floats xs(1000, 1.f);
const Ints keys(1000, 1);

}  // namespace

TEST_CASE("explain gives each kernel's lines, and draws the plan") {
  const weft::Plan plan = centre.explain(xs);
  CHECK(mentions(plan.summary(), {"2 kernels, 0 temporaries\n", summing + '\n', centring + '\n',
                                  "not fused with kernel 1: it needs a total"}));
  CHECK(mentions(plan.graphviz(), {"digraph", "kernel 2 (map)\\nat inspection.cpp",
                                   "[style=dashed]", "label=\"result %"}));
  CHECK(plan.gpu_source().empty());
  CHECK(raises<weft::IndexError>([&] { return plan.why_not_fused(1, 3); }, {"2 kernels"}));
  CHECK(weft::run::quoted("a\"b\\c\nd\t") == R"("a\"b\\c\nd ")");
}

TEST_CASE("a gradient's kernels have the lines that they differentiate") {
  constexpr auto f = weft::fn([](auto values) { return weft::sum(values * values); });
  CHECK(mentions(weft::grad(f).explain(xs).summary(), {line_below(-1)}));
}

TEST_CASE("explain says why two loops did not fuse") {
  const auto reason = [](const auto& expression) {
    const weft::Plan plan = weft::explain(expression);
    return plan.why_not_fused(plan.kernels() - 1, plan.kernels());
  };
  const auto sums = [](const auto& values) { return weft::scan(weft::plus, 0, values); };
  CHECK(mentions(reason(std::tuple(weft::sum(xs), weft::sum(keys))), {"lengths are not known"}));
  CHECK(mentions(reason(weft::reverse(sums(xs))), {"other rows of temporary"}));
  CHECK(mentions(reason(sums(sums(xs))), {"scans what a scan gives"}));
  CHECK(mentions(reason(weft::sum(weft::reduce_by_index(xs, weft::plus, keys, 1))), {"any cell"}));
  CHECK(mentions(reason(weft::sort(weft::exp(weft::view(xs)))), {"a sort"}));
}

TEST_CASE("a profile counts each kernel's runs and bytes, from any thread") {
  weft::Profile profile;
  Floats out(xs.size());
  std::thread([&] { centre.into(out)(profile.on(weft::seq), xs); }).join();
  CHECK(same(centre(profile.on(weft::par), xs), Floats(1000, -999.f)));
  CHECK(out == Floats(1000, -999.f));

  std::map<std::string, std::pair<Index, double>> found;
  for (const weft::Profile::Row& row : profile.rows())
    found[row.name] = {row.runs, row.bytes.value_or(-1)};
  CHECK(found.size() == 3);
  CHECK(found[summing] == std::pair<Index, double>(2, 8000));
  CHECK(found[centring] == std::pair<Index, double>(2, 16000));
  CHECK(mentions(profile.table(), {"GB/s", summing, "the rest of the call at inspection.cpp"}));
  CHECK(mentions(profile.chrome_trace(),
                 {R"("tid":2,"name":")" + centring, R"("args":{"bytes":8000})"}));
}

TEST_CASE("a profile sees sorts, and each step of a sequential loop") {
  constexpr auto f = weft::fn([](auto values) {
    return weft::loop(5, weft::sort(values),
                      [](auto, auto state) { return weft::rotate(1, state); });
  });
  weft::Profile profile;
  (void)f(profile.on(weft::seq), keys);
  CHECK(mentions(profile.table(), {"kernel 1 (sort)", "\n      5 "}));
}

#ifdef WEFT_TEST_GPUS
TEST_CASE("on a GPU, explain gives the source and a profile the transfers") {
  for (const auto& named : gpus()) {
    const weft::Gpu& gpu = named.target;
    const auto launches = gpu.stats().launches;
    const weft::Plan plan = centre.explain(gpu, xs);
    CHECK(gpu.stats().launches == launches);
    CHECK(mentions(plan.gpu_source(), {"// kernel 1\n", "// kernel 2\n", "KERNEL"}));
    CHECK(mentions(plan.summary(), {summing, "on the device", "upload of 4000 bytes"}));

    weft::Profile profile;
    CHECK(same(centre(profile.on(gpu), xs), Floats(1000, -999.f)));
    CHECK(centre(profile.on(gpu), weft::to_device(gpu, xs)).size() == 1000);
    CHECK(mentions(profile.table(), {summing, centring, "upload"}));
  }
}
#endif
