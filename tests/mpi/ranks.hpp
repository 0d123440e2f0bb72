// Runs a function on distributed arrays, and compares it with the reference on whole ones.
#pragma once

#include <weft/mpi.hpp>

#include "support/support.hpp"

namespace support {

// Starts MPI if need be. The ranks are in reverse order, so any use of MPI_COMM_WORLD shows.
MPI_Comm communicator();
int rank();
int ranks();

// What has been handed to MPI's collectives by this rank.
struct Traffic {
  Index calls = 0;
  Index bytes = 0;
};
Traffic traffic_of(const std::function<void()>& action);

// Where each rank's block starts, and then the length.
using Split = Longs;

// Even, uneven, and with each rank's block empty in turn.
std::vector<Split> splits(Index length);

template <class T, int Rank>
auto distribute(const weft::Array<T, Rank>& whole, const Split& split) {
  weft::Array<T, Rank> block(weft::slice(whole, split[rank()], split[rank() + 1]));
  return weft::mpi::distributed(communicator(), std::move(block));
}

template <class T, class... I>
weft::Array<T, sizeof...(I)> array_of(const std::vector<T>& elements, I... extents) {
  return weft::Array<T, sizeof...(I)>(weft::view(elements.data(), extents...));
}

template <class X>
inline constexpr bool is_distributed = false;
template <class Local>
inline constexpr bool is_distributed<weft::Distributed<Local>> = true;

template <class Actual, class Expected>
void check_agree(const Actual& actual, const Expected& expected) {
  if constexpr (is_distributed<Actual>) {
    check_agree(weft::mpi::gather(actual), expected);
  } else if constexpr (std::is_arithmetic_v<Actual>) {
    check_agree(weft::Array<Actual>{actual}, weft::Array<Expected>{expected});
  } else if constexpr (requires { actual.lmad(); }) {
    const std::vector wanted(expected.begin(), expected.end());
    CHECK(actual.lmad().extents == expected.lmad().extents);
    if constexpr (std::is_integral_v<typename Actual::value_type>)
      CHECK(same(actual, wanted));
    else
      CHECK(close_to(actual, wanted, 1e-9));
  } else {
    weft::detail::for_each_field<Actual>(
        [&](auto k) { check_agree(std::get<k>(actual), std::get<k>(expected)); });
  }
}

// `call(target, spread)` runs a function, and passes the arrays to distribute through `spread`.
void check_every_split(const auto& target, Index length, auto call) {
  const auto expected = call(weft::reference, [](const auto& whole) -> auto& { return whole; });
  for (const Split& split : splits(length)) {
    CAPTURE(split);
    check_agree(call(target, [&](const auto& whole) { return distribute(whole, split); }),
                expected);
  }
}

}  // namespace support
