// Hand tracking: the distances from points to a posed mesh, and their Jacobian.

#include "gradbench/geometry.hpp"
#include "gradbench/tool.hpp"

namespace gradbench {
namespace {

constexpr int pose_size = 26;

// After two bones that are fixed, each finger has one that turns two ways, two that turn one way
// and one that is fixed.
constexpr auto joint_rotation(auto pose, auto bone) {
  auto joint = (bone - 2) % 4;
  auto first = 6 + bone - 2;
  auto about_x = weft::select(bone >= 2 && joint < 3, pose[first + (joint > 0)], 0);
  auto about_z = weft::select(bone >= 2 && joint == 0, pose[first + 1], 0);
  auto cx = weft::cos(about_x), sx = weft::sin(about_x), cz = weft::cos(about_z),
       sz = weft::sin(about_z);
  return weft::reshape(
      weft::array(cz, -cx * sz, sx * sz, 0, sz, cx * cz, -sx * cz, 0, 0, sx, cx, 0, 0, 0, 0, 1), 4,
      4);
}

// The first three rows of each bone's matrix, end to end.
constexpr auto bone_transforms(auto pose, auto parents, auto relatives, auto inverses) {
  auto bones = weft::length(parents);
  auto posed = weft::tabulate(
      bones, [&](auto k) { return weft::matmul(relatives[k], joint_rotation(pose, k)); });
  auto absolutes = weft::loop(bones, posed, [&](auto k, auto done) {
    return weft::cond(
        parents[k] < 0, [&] { return done; },
        [&] { return weft::update(done, k, weft::matmul(done[parents[k]], done[k])); });
  });
  return weft::map(
      [](auto a, auto b) { return weft::flatten(weft::matmul(weft::slice(a, 0, 3), b)); },
      absolutes, inverses);
}

constexpr auto vertices(auto pose, auto skeleton, auto weights, auto rest, auto mirrored) {
  auto [parents, relatives, inverses] = skeleton;
  auto blends = weft::matmul(weights, bone_transforms(pose, parents, relatives, inverses));
  auto place = [&](auto blend, auto v) {
    auto along = [&](int row) {
      return point_at(blend, 4 * row).dot(point_at(v)) + blend[4 * row + 3] * v[3];
    };
    const Point skinned{weft::select(mirrored, -along(0), along(0)), along(1), along(2)};
    const Point placed = turned(skinned, point_at(pose)) + point_at(pose, 3);
    return weft::array(placed.x, placed.y, placed.z);
  };
  return weft::map(place, blends, rest);
}

// Each point is compared with the place on a triangle that its two barycentric coordinates give.
constexpr auto residuals = weft::fn([](auto unknowns, auto skeleton, auto weights, auto rest,
                                       auto mirrored, auto corners, auto points) {
  auto mesh = vertices(std::get<0>(unknowns), skeleton, weights, rest, mirrored);
  auto residual = [&](auto point, auto corner, auto u) {
    return point -
           (u[0] * mesh[corner[0]] + u[1] * mesh[corner[1]] + (1 - u[0] - u[1]) * mesh[corner[2]]);
  };
  return weft::map(residual, points, corners, std::get<1>(unknowns));
});

// A row for each column: two move all the first or all the second coordinates, the rest the pose.
constexpr auto columns = weft::fn([](auto unknowns, auto... model) {
  return weft::tabulate(2 + pose_size, [&](auto k) {
    auto of_pose = weft::iota(pose_size) == k - 2;
    auto of_coordinates = weft::replicate(weft::length(std::get<1>(unknowns)), weft::iota(2) == k);
    auto [value, column] = weft::jvp([&](auto at) { return residuals(at, model...); }, unknowns,
                                     std::tuple(of_pose, of_coordinates));
    return column;
  });
});

bool has_coordinates(const Json& input) { return !input.at("us").empty(); }

// Without coordinates, a point corresponds to a vertex: a triangle whose corners are all that one.
auto run(Evaluation& e, const auto& program) {
  const Json& data = e.input.at("data");
  const Json& model = data.at("model");
  using Matrices = std::vector<std::array<std::array<double, 4>, 4>>;
  std::vector<std::array<int, 3>> corners;
  for (const int k : data.at("correspondences"))
    corners.push_back(has_coordinates(e.input)
                          ? model.at("triangles").at(k).get<std::array<int, 3>>()
                          : std::array{k, k, k});
  std::vector<std::array<double, 2>> coordinates(corners.size());
  if (has_coordinates(e.input)) e.input.at("us").get_to(coordinates);
  const std::tuple skeleton(array<1, int>(model.at("parents")),
                            model.at("base_relatives").get<Matrices>(),
                            model.at("inverse_base_absolutes").get<Matrices>());
  return e.measure(
      program, std::tuple(e.input.at("theta").get<std::array<double, pose_size>>(), coordinates),
      skeleton, array<2>(model.at("weights")),
      model.at("base_positions").get<std::vector<std::array<double, 4>>>(),
      model.at("is_mirrored").get<bool>(), corners,
      data.at("points").get<std::vector<std::array<double, 3>>>());
}

Json objective(Evaluation& e) { return flat(run(e, residuals)); }

Json jacobian(Evaluation& e) {
  const auto all = run(e, columns);
  const auto by_column = weft::reshape(all, all.extent(0), 3 * all.extent(1));
  return rows(weft::eval(
      weft::transpose(weft::slice(by_column, has_coordinates(e.input) ? 0 : 2, all.extent(0)))));
}

const Module ht("ht", {{"objective", objective}, {"jacobian", jacobian}});

}  // namespace
}  // namespace gradbench
