#include <Eigen/Core>

#include "support/support.hpp"

using namespace support;

namespace {

constexpr auto row_sums = weft::fn([](auto rows) { return weft::sum(rows, weft::axis<1>); });

template <class Matrix>
Matrix numbered() {
  return Matrix::NullaryExpr(4, 5, [](Index i, Index j) { return static_cast<int>(10 * i + j); });
}

}  // namespace

TEST_CASE("Eigen matrices, blocks and transposes are arguments, in place") {
  const auto by_columns = numbered<Eigen::MatrixXi>();
  const auto by_rows = numbered<Eigen::Matrix<int, -1, -1, Eigen::RowMajor>>();
  CHECK(same(row_sums(by_columns), {10, 60, 110, 160}));
  CHECK(same(row_sums(by_rows), {10, 60, 110, 160}));
  CHECK(same(row_sums(by_columns.block(1, 2, 2, 3)), {39, 69}));
  CHECK(same(row_sums(weft::view(by_rows.block(1, 2, 2, 3).transpose())), {34, 36, 38}));
  CHECK(&weft::view(by_columns.block(1, 2, 2, 3))(1, 1) == &by_columns(2, 3));
  CHECK(row_sums.explain(by_columns).temporaries() == 0);
}

TEST_CASE("Eigen vectors have rank 1, and keep their strides") {
  auto m = numbered<Eigen::MatrixXi>();
  CHECK(weft::to_vector(m.row(1)) == Ints{10, 11, 12, 13, 14});
  CHECK(weft::to_vector(m.diagonal()) == Ints{0, 11, 22, 33});
  CHECK(weft::eval(weft::dot(m.row(1).head(4), m.col(1))) == 786);
  STATIC_REQUIRE(weft::rank_v<Eigen::Vector3f> == 1);
  STATIC_REQUIRE(!weft::Operand<decltype(m + m)>);
}

TEST_CASE("an Eigen block is a destination, and an expression owns a temporary matrix") {
  auto m = numbered<Eigen::MatrixXi>();
  const auto sums = weft::sum(numbered<Eigen::MatrixXi>(), weft::axis<0>);
  weft::assign(m.row(2), sums);
  CHECK(m.row(2) == Eigen::RowVectorXi::LinSpaced(5, 60, 76));
  CHECK(m(3, 4) == 34);
}
