#pragma once

#include <mpi.h>

#include <algorithm>
#include <climits>
#include <cstdint>
#include <exception>
#include <new>
#include <string>
#include <string_view>
#include <weft/ir/scalar.hpp>
#include <weft/support/error.hpp>

namespace weft::mpi {

/// Combines cells of two ranks, as MPI asks: the lower rank's are in `left`.
template <ir::Op monoid, class T>
void combine_cells(void* left, void* right, int* count, MPI_Datatype* /*type*/) {
  const T* const before = static_cast<const T*>(left);
  T* const after = static_cast<T*>(right);
  for (int k = 0, n = *count; k < n; ++k) after[k] = ir::operation<monoid>(before[k], after[k]);
}

/// The ranks of a communicator, during one call. It is all that Weft asks of MPI.
///
/// Ranks meet before they exchange anything, and again at the end. One that fails goes straight to
/// the next meeting, whichever that is for the others, so nobody is left waiting.
class Team {
 public:
  explicit Team(MPI_Comm communicator) : communicator_(communicator) {
    int started = 0;
    int finished = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&finished);
    if (!started || finished)
      throw Error("MPI is not running; use distributed arrays between MPI_Init and MPI_Finalize");
    if (communicator == MPI_COMM_NULL) throw Error("the communicator is MPI_COMM_NULL");
    int joins_two_groups = 0;
    check(MPI_Comm_test_inter(communicator, &joins_two_groups));
    if (joins_two_groups) throw Error("an intercommunicator cannot hold a distributed array");
    check(MPI_Comm_rank(communicator, &rank_));
    check(MPI_Comm_size(communicator, &size_));
  }

  int rank() const { return rank_; }
  int size() const { return size_; }

  /// Gives what `work` gives, or raises on every rank what it raises on any.
  template <class F>
  auto together(const F& work) {
    try {
      auto result = work();
      meet(0);
      return result;
    } catch (...) {
      if (parted_) throw;
      fail();
    }
  }

  /// Waits for the others, who must be about to exchange what `agenda` stands for too.
  void meet(std::uint64_t agenda) {
    const Meeting found = attend(size_, static_cast<std::int64_t>(agenda >> 1));
    if (found.first_failed < size_) raise(shared_account({}, found.first_failed));
    parted_ = !found.agreed;
    if (parted_)
      throw ShapeError(
          "the ranks disagree about what to exchange; each must make the same call, with the same "
          "replicated arguments");
  }

  /// MPI counts in int.
  static int message_count(std::int64_t cells) {
    if (cells > INT_MAX)
      throw ShapeError("MPI cannot exchange " + std::to_string(cells) + " elements at once");
    return static_cast<int>(cells);
  }

  /// Replaces each rank's cells by the combination of all ranks'.
  void reduce(void* cells, int count, int cell_bytes, MPI_User_function* combine, bool commutes) {
    MPI_Op op = MPI_OP_NULL;
    check(MPI_Op_create(combine, commutes ? 1 : 0, &op));
    const int status =
        MPI_Allreduce(MPI_IN_PLACE, cells, count, cell_type(cell_bytes), op, communicator_);
    MPI_Op_free(&op);
    check(status);
  }

  /// Gives each rank the cells of all, in rank order.
  void stack(const void* cells, int count, int cell_bytes, void* all) {
    const MPI_Datatype type = cell_type(cell_bytes);
    check(MPI_Allgather(cells, count, type, all, count, type, communicator_));
  }

  /// Gives each rank the bytes of rank `from`.
  void broadcast(void* bytes, std::int64_t count, int from) {
    constexpr std::int64_t piece = 1 << 30;
    for (std::int64_t done = 0; done < count; done += piece)
      check(MPI_Bcast(static_cast<std::byte*>(bytes) + done,
                      static_cast<int>(std::min(piece, count - done)), MPI_BYTE, from,
                      communicator_));
  }

 private:
  enum class Kind : std::int64_t { Plain, Shape, Index, Arithmetic, Device, Memory };
  struct Account {
    Kind kind = Kind::Plain;
    std::string message;
  };
  struct Meeting {
    int first_failed;
    bool agreed;
  };

  static MPI_Datatype cell_type(int bytes) {
    if (bytes <= 2) return bytes == 1 ? MPI_UINT8_T : MPI_UINT16_T;
    return bytes == 4 ? MPI_UINT32_T : MPI_UINT64_T;
  }

  // MPI returns errors only if the communicator's handler lets it. No collective is safe after one.
  void check(int status) {
    if (status == MPI_SUCCESS) return;
    parted_ = true;
    char text[MPI_MAX_ERROR_STRING];
    int length = 0;
    MPI_Error_string(status, text, &length);
    throw Error("MPI failed: " + std::string(text, static_cast<std::size_t>(length)));
  }

  Meeting attend(int failed_rank, std::int64_t agenda) {
    std::int64_t least[] = {failed_rank, agenda, -agenda};
    check(MPI_Allreduce(MPI_IN_PLACE, least, 3, MPI_INT64_T, MPI_MIN, communicator_));
    return {static_cast<int>(least[0]), least[1] == -least[2]};
  }

  [[noreturn]] void fail() {
    const Account own = current_failure();
    raise(shared_account(own, attend(rank_, 0).first_failed));
  }

  static Account current_failure() {
    const auto text = [](const std::exception& error) {
      constexpr std::string_view prefix = "weft: ";
      const std::string_view message = error.what();
      return std::string(message.substr(message.starts_with(prefix) ? prefix.size() : 0));
    };
    try {
      throw;
    } catch (const ShapeError& error) {
      return {Kind::Shape, text(error)};
    } catch (const IndexError& error) {
      return {Kind::Index, text(error)};
    } catch (const ArithmeticError& error) {
      return {Kind::Arithmetic, text(error)};
    } catch (const DeviceError& error) {
      return {Kind::Device, text(error)};
    } catch (const std::bad_alloc&) {
      return {Kind::Memory, {}};
    } catch (const std::exception& error) {
      return {Kind::Plain, text(error)};
    } catch (...) {
      return {Kind::Plain, "an exception of an unknown class"};
    }
  }

  Account shared_account(Account account, int teller) {
    parted_ = true;
    std::int64_t head[] = {static_cast<std::int64_t>(account.kind), std::ssize(account.message)};
    broadcast(head, sizeof head, teller);
    account.message.resize(static_cast<std::size_t>(head[1]));
    broadcast(account.message.data(), head[1], teller);
    return {static_cast<Kind>(head[0]), account.message + ", on rank " + std::to_string(teller)};
  }

  [[noreturn]] static void raise(const Account& account) {
    switch (account.kind) {
      case Kind::Shape: throw ShapeError(account.message);
      case Kind::Index: throw IndexError(account.message);
      case Kind::Arithmetic: throw ArithmeticError(account.message);
      case Kind::Device: throw DeviceError(account.message);
      case Kind::Memory: throw std::bad_alloc();
      default: throw Error(account.message);
    }
  }

  MPI_Comm communicator_;
  int rank_ = 0;
  int size_ = 1;
  bool parted_ = false;  // Every rank is already raising an error.
};

}  // namespace weft::mpi
