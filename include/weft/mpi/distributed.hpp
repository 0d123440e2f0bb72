#pragma once

#include <utility>
#include <vector>
#include <weft/lang/eval.hpp>
#include <weft/mpi/distribution.hpp>
#include <weft/mpi/team.hpp>

namespace weft::mpi {

/// The rows from `offset` on that one rank holds.
struct Block {
  std::int64_t offset;
  std::int64_t count;
};

/// This rank's share of `length` rows, when they are shared as evenly as can be.
inline Block even_block(MPI_Comm communicator, std::int64_t length) {
  memory::checked_count(&length, 1);
  const Team team(communicator);
  const std::int64_t each = length / team.size();
  const std::int64_t rest = length % team.size();
  return {team.rank() * each + std::min<std::int64_t>(team.rank(), rest),
          each + (team.rank() < rest ? 1 : 0)};
}

/// What a rank can hold its block in: an array or a view, on the host or on a GPU.
template <class X>
concept Storage = Operand<X> && requires(X& x) { detail::node(x).elements.lmad(); };

}  // namespace weft::mpi

namespace weft {

/// An array whose rows are the ranks' blocks, end to end in rank order. `Local` holds this rank's,
/// and may be a reference. The block's shape must not change while this exists.
template <mpi::Storage Local>
class Distributed : public memory::SymbolicIndexing<Distributed<Local>> {
  static_assert(memory::Nesting<std::remove_cvref_t<Local>>::rank == 0,
                "weft: a block cannot have a fixed length; pass weft::view of it");

 public:
  /// Collective.
  Distributed(MPI_Comm communicator, Local&& local)
      : communicator_(communicator), local_(std::forward<Local>(local)) {
    mpi::Team team(communicator);
    rank_ = team.rank();
    auto shape = detail::node(local_).elements.lmad().extents;
    std::vector shapes(static_cast<std::size_t>(team.size()), shape);
    team.stack(shape.data(), rank_v<Local>, sizeof(std::int64_t), shapes.data());
    offsets_.push_back(0);
    for (const auto& other : shapes) {
      if (!std::equal(other.begin() + 1, other.end(), shapes[0].begin() + 1))
        throw ShapeError("the blocks of a distributed array have the shapes " +
                         memory::format_shape(shapes[0].data(), rank_v<Local>) + " and " +
                         memory::format_shape(other.data(), rank_v<Local>) +
                         "; only their first extents may differ");
      offsets_.push_back(offsets_.back() + other[0]);
    }
    shape[0] = offsets_.back();
    whole_ = Lmad<rank_v<Local>>::row_major(shape);
  }

  MPI_Comm communicator() const { return communicator_; }
  int rank() const { return rank_; }
  int ranks() const { return static_cast<int>(offsets_.size()) - 1; }

  /// Of the whole array, as if it were in one place.
  const Lmad<rank_v<Local>>& lmad() const { return whole_; }
  std::int64_t extent(int axis) const { return whole_.extents[axis]; }

  mpi::Block block(int rank) const {
    const auto k = static_cast<std::size_t>(rank);
    return {offsets_.at(k), offsets_.at(k + 1) - offsets_[k]};
  }
  mpi::Block block() const { return block(rank_); }

  Local& local() & { return local_; }
  const Local& local() const& { return local_; }
  Local local() && { return std::forward<Local>(local_); }

 private:
  MPI_Comm communicator_;
  Local local_;
  int rank_ = 0;
  Lmad<rank_v<Local>> whole_;
  std::vector<std::int64_t> offsets_;
};

}  // namespace weft

namespace weft::mpi {

/// Makes each rank's `local` a block of one array. Collective. It borrows an lvalue and takes over
/// an rvalue.
template <Storage Local>
Distributed<Local> distributed(MPI_Comm communicator, Local&& local) {
  return {communicator, std::forward<Local>(local)};
}

/// `x`, or a copy of it if it is on a GPU.
template <class X>
decltype(auto) on_host(X&& x) {
  if constexpr (requires { x.gpu(); })
    return to_host(x);
  else
    return std::forward<X>(x);
}

/// The whole array, on every rank's host. Collective.
template <class Local>
auto gather(const Distributed<Local>& whole) {
  Team team(whole.communicator());
  using Result = Array<element_t<Local>, rank_v<Local>>;
  Result all = team.together([&] {
    const auto& local = on_host(whole.local());
    Result room = Result::uninitialised(whole.lmad().extents);
    const Block own = whole.block();
    const auto rows = room.lmad().sliced(0, own.offset, own.offset + own.count, 1, {});
    assign(room.all().relaid(rows), local);
    return room;
  });
  const std::int64_t row = all.lmad().strides[0];
  for (int rank = 0; rank < team.size(); ++rank)
    team.broadcast(all.data() + whole.block(rank).offset * row,
                   whole.block(rank).count * row * std::int64_t{sizeof *all.data()}, rank);
  return all;
}

}  // namespace weft::mpi

namespace weft::detail {

/// The leaf of a rank's block, which stands for the whole array.
template <class Local>
struct DistributedLeaf : Local {
  static constexpr int traits = Local::traits | holds::distributed;
  static constexpr int words = mpi::header::words + Local::words;

  MPI_Comm communicator;
  Word count;
  Word header[mpi::header::words];

  void pack(Word* out) const {
    if (this->elements.extent(0) != count)
      throw ShapeError("a distributed array's block has changed its length from " +
                       std::to_string(count) + " to " + std::to_string(this->elements.extent(0)) +
                       "; distribute it again");
    Local::pack(std::copy_n(header, mpi::header::words, out));
  }

  template <class Scope>
  static constexpr Ids lower(const DistributedLeaf* /*self*/, const Scope& scope, int word) {
    // Equal nodes are one, so the block's arrays take this as their first extent.
    scope.tape.make({ir::Op::Input, Type::I64, word + mpi::header::first_extent,
                     ir::flag::size | mpi::distributed_length},
                    {});
    return Local::lower(nullptr, scope, word + mpi::header::words);
  }
};

template <class Local>
struct Adapter<Distributed<Local>> {
  template <Passing passing, class X>
  static auto node(X&& x) {
    const mpi::Block own = x.block();
    const MPI_Comm communicator = x.communicator();
    const Word length = x.extent(0);
    const int rank = x.rank();
    const int ranks = x.ranks();
    auto block = [&] {
      if constexpr (passing == Passing::AsArgument)
        return detail::node<passing>(x.local());
      else
        return detail::node<passing>(std::forward<X>(x).local());
    }();
    return DistributedLeaf<decltype(block)>{
        std::move(block), communicator, own.count, {length, own.offset, rank, ranks}};
  }
};

}  // namespace weft::detail
