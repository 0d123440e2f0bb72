// Times single-threaded ranks against one process with as many threads, turn by turn.
//
//   mpiexec --bind-to none -n 2 bench_mpi

#include <tbb/task_arena.h>

#include <chrono>
#include <cstdio>
#include <thread>
#include <weft/mpi.hpp>

#include "harness/check.hpp"
#include "problems/rows.hpp"
#include "programs/gradients.hpp"
#include "programs/rows.hpp"

namespace bench {
namespace {

constexpr int turns = 101;

// MPI_Barrier would spin on a core that the threads need.
void sleep_until_all_arrive() {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(MPI_COMM_WORLD, &request);
  for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE), !done;)
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
}

double milliseconds(const auto& action) {
  const double start = MPI_Wtime();
  action();
  return (MPI_Wtime() - start) * 1000;
}

double median(std::vector<double> times) {
  std::ranges::sort(times);
  return times[times.size() / 2];
}

// `run(target, rows)` gives a result, and `error` compares that with the reference.
template <class T>
bool compare(const char* name, weft::View<const T, 2> rows, double tolerance, const auto& run,
             const auto& error) {
  const weft::mpi::Block own = weft::mpi::even_block(MPI_COMM_WORLD, rows.extent(0));
  const auto spread =
      weft::mpi::distributed(MPI_COMM_WORLD, weft::slice(rows, own.offset, own.offset + own.count));
  const double worst = error(run(weft::seq, spread));
  tbb::task_arena threads(spread.ranks());
  std::vector<double> on_ranks, on_threads;
  for (int turn = 0; turn < turns; ++turn) {
    MPI_Barrier(MPI_COMM_WORLD);
    on_ranks.push_back(milliseconds([&] { run(weft::seq, spread); }));
    if (spread.rank() == 0)
      threads.execute([&] { on_threads.push_back(milliseconds([&] { run(weft::par, rows); })); });
    sleep_until_all_arrive();
  }
  if (spread.rank() == 0)
    std::printf("%-17s %d ranks %8.2f ms   %d threads %8.2f ms   %3.0f%%   error %.1e\n", name,
                spread.ranks(), median(on_ranks), spread.ranks(), median(on_threads),
                100 * median(on_threads) / median(on_ranks), worst);
  return worst <= tolerance;
}

auto matrix(const auto& cells, Index rows) {
  return weft::view(cells.data(), rows, std::ssize(cells) / rows);
}

template <class T, int Rank>
double error_in(const weft::Array<T, Rank>& got, const Vec<double>& want) {
  return error_of<T, double>({got.begin(), got.end()}, want, 1);
}

bool kmeans(const Sizes& sizes) {
  const Kmeans p(sizes);
  return compare(
      "kmeans", matrix(p.points, p.n), Kmeans::tolerance,
      [&](auto target, const auto& points) {
        return programs::kmeans(target, points, matrix(p.centres, Kmeans::k));
      },
      [&](const auto& centres) { return error_in(centres, p.want); });
}

bool gmm(const char* name, const Sizes& sizes) {
  const Gmm p(sizes);
  const std::tuple parameters(weft::view(p.alpha), matrix(p.mu, p.k), matrix(p.q, p.k),
                              matrix(p.lower, p.k));
  return compare(
      name, matrix(p.x, p.n), Gmm::tolerance,
      [&](auto target, const auto& points) {
        return weft::grad(programs::gmm)(target, parameters, points, Gmm::m, Gmm::gamma, 0.0);
      },
      [&](const auto& gradient) {
        const auto& [alpha, mu, q, lower] = gradient;
        return std::max({error_in(alpha, p.gradients[0]), error_in(mu, p.gradients[1]),
                         error_in(q, p.gradients[2]), error_in(lower, p.gradients[3])});
      });
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  int granted = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &granted);
  bool correct = bench::kmeans({1 << 19});
  correct &= bench::gmm("gmm_d64 gradient", {1000, 64, 50});
  correct &= bench::gmm("gmm_d10 gradient", {10000, 10, 25});
  MPI_Finalize();
  return correct ? 0 : 1;
}
