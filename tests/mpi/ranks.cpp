#include "ranks.hpp"

namespace support {
namespace {

Traffic total;

void count(int cells, MPI_Datatype type) {
  int bytes = 0;
  PMPI_Type_size(type, &bytes);
  total = {total.calls + 1, total.bytes + Index{cells} * bytes};
}

struct Session {
  MPI_Comm reversed = MPI_COMM_NULL;

  Session() {
    int granted = 0;
    int rank = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &granted);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
  }
  ~Session() { MPI_Finalize(); }
};

}  // namespace

MPI_Comm communicator() {
  static const Session session;
  return session.reversed;
}

int rank() { return weft::mpi::Team(communicator()).rank(); }
int ranks() { return weft::mpi::Team(communicator()).size(); }

Traffic traffic_of(const std::function<void()>& action) {
  total = {};
  action();
  return total;
}

std::vector<Split> splits(Index length) {
  const int n = ranks();
  std::vector<Split> all{tabulated(n + 1, [&](Index k) { return length * k / n; }),
                         tabulated(n + 1, [&](Index k) { return length * k * k / (n * n); })};
  for (int empty = 0; empty < n && n > 1; ++empty)
    all.push_back(
        tabulated(n + 1, [&](Index k) { return length * (k > empty ? k - 1 : k) / (n - 1); }));
  return all;
}

}  // namespace support

// MPI's profiling interface lets a program stand in front of the library.
int MPI_Allreduce(const void* from, void* to, int count, MPI_Datatype type, MPI_Op op,
                  MPI_Comm communicator) {
  support::count(count, type);
  return PMPI_Allreduce(from, to, count, type, op, communicator);
}

int MPI_Allgather(const void* from, int count, MPI_Datatype type, void* to, int to_count,
                  MPI_Datatype to_type, MPI_Comm communicator) {
  support::count(count, type);
  return PMPI_Allgather(from, count, type, to, to_count, to_type, communicator);
}
