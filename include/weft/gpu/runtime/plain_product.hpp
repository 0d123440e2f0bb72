#pragma once

#include <limits>
#include <weft/gpu/runtime/affine.hpp>
#include <weft/gpu/runtime/launch.hpp>

namespace weft::gpu {

/// Hands a Product that is a large matrix product, or a batch of them, to the vendor's library.
/// Whatever the nest does with the sums, a kernel then does.
class PlainProduct {
 public:
  /// Gives whether it did.
  static bool run(State& state, Compiled& compiled, const Nest& nest, const Product& product) {
    const Graph& g = state.g;
    const ir::Ids folds = folds_of(g, product.inner);
    if (nest.perfect.size() > 3 || folds.size() != 1 || !ir::is_sum(g, g.arg(folds[0])))
      return false;
    const Id term = g.arg(folds[0], 2);
    if (g.op(term) != Op::Mul || !ir::is_float(g.type(term))) return false;
    Factor left = factor(g, g.arg(term));
    Factor right = factor(g, g.arg(term, 1));
    if (!product.row_loads.contains(left.load)) std::swap(left, right);
    return product.row_loads.contains(left.load) && product.column_loads.contains(right.load) &&
           left.number == right.number &&
           PlainProduct(state, nest, product).multiply(compiled, left, right, folds[0]);
  }

 private:
  using Matrix = MatrixProduct::Matrix;
  using Number = MatrixProduct::Number;

  struct Factor {
    Id load;
    Number number;
  };

  PlainProduct(State& state, const Nest& nest, const Product& product)
      : state_(state),
        g_(state.g),
        queue_(state.queue),
        nest_(nest),
        loops_(nest.perfect + ir::Ids{product.inner}),
        depth_(loops_.size() - 1),
        columns_(depth_ - 1),
        rows_(depth_ - 2) {}

  // Looks through the widening of a half or a bfloat16.
  static Factor factor(const Graph& g, Id id) {
    if (g.op(id) == Op::FromHalf) return {g.arg(id), Number::Half};
    if (const Id shift = g.op(id) == Op::Bitcast ? g.arg(id) : ir::none;
        g.op(shift) == Op::Shl && g.type(shift) == Type::U32 && g.is_const(g.arg(shift, 1), 16) &&
        g.op(g.arg(shift)) == Op::Cast && g.type(g.arg(g.arg(shift))) == Type::U16)
      return {g.arg(g.arg(shift)), Number::Brain};
    return {id, g.type(id) == Type::F64 ? Number::Double : Number::Float};
  }

  // The library stores by columns, so it is asked for the transposed product.
  bool multiply(Compiled& compiled, Factor left, Factor right, Id fold) {
    MatrixProduct p{
        extent(columns_), extent(rows_), extent(depth_), rows_ > 0 ? extent(0) : 1, {}, {}, {}};
    double work = 1;
    for (const Word n : {p.rows, p.columns, p.depth, p.batch}) {
      if (n <= 0 || n > std::numeric_limits<std::int32_t>::max()) return false;
      work *= static_cast<double>(n);
    }
    if (work < queue_.tuning.library_product || overwrites_argument(state_, nest_) ||
        !queue_.driver().can_multiply())
      return false;
    DeviceBuffer aligned[2];
    if (!describe(p.a, right, columns_, depth_, aligned[0]) ||
        !describe(p.b, left, depth_, rows_, aligned[1]))
      return false;

    const Type type = g_.type(g_.arg(fold, 2));
    const Word shape[] = {p.batch, p.columns, p.rows, ir::size_of(type)};
    const Address direct = dense_destination(fold);
    const DeviceBuffer sums = queue_.allocate(direct ? 0 : memory::checked_count(shape, 4));
    p.c = {direct ? direct : sums.address(), type == Type::F64 ? Number::Double : Number::Float,
           false, p.rows, p.rows * p.columns};
    const DeviceBuffer workspace = queue_.allocate(queue_.tuning.library_bytes);
    p.workspace = workspace.address();
    p.workspace_bytes = static_cast<std::size_t>(queue_.tuning.library_bytes);
    if (!queue_.multiply(p)) return false;
    queue_.place([] { return "on the device: a matrix product, by cuBLASLt"; });
    if (direct) return true;
    const Scheduler scheduler = compiled.scheduler(state_, nest_.loop);
    Launch launch(state_, compiled, nest_, scheduler);
    launch.bind({Parameter::Given}, static_cast<Word>(sums.address()));
    launch.run(scheduler.for_given_sums());
    return true;
  }

  Word extent(int loop) const { return state_.value(g_.arg(loops_[loop])); }

  // Whether a factor is a matrix that the library can take. One that is not aligned is copied to
  // `room`: alignment would choose among the library's kernels, and must not change the bits.
  bool describe(Matrix& matrix, Factor factor, int dense, int sparse, DeviceBuffer& room) const {
    const Id buffer = g_.arg(factor.load);
    const std::optional<Affine> offset = Affine::of(state_, loops_, g_.arg(factor.load, 1));
    if (!offset || interleaving(g_, buffer) != 1) return false;
    const bool transposed = offset->strides[dense] != 1;
    if (transposed) std::swap(dense, sparse);
    const Word leading = offset->strides[sparse];
    const Word apart = rows_ > 0 ? offset->strides[0] : 0;
    if (offset->strides[dense] != 1 || leading < extent(dense) || apart < 0) return false;
    Address address =
        offset->start(state_.mirrors[buffer].read(queue_, Mirror::device), g_.type(buffer));
    if (address % MatrixProduct::alignment != 0) {
      const Word bytes =
          ((extent(0) - 1) * apart + (extent(sparse) - 1) * leading + extent(dense)) *
          ir::size_of(g_.type(buffer));
      room = queue_.allocate(bytes);
      queue_.copy(room.address(), address, bytes);
      address = room.address();
    }
    matrix = {address, factor.number, transposed, leading, apart};
    return true;
  }

  // Where the sums go, if the nest only stores them, densely and aligned; or 0.
  Address dense_destination(Id fold) const {
    const Id store = nest_.only_store(g_, loops_);
    if (!store || g_.op(g_.arg(store, 2)) != Op::Total || g_.arg(g_.arg(store, 2)) != fold ||
        !g_.is_const(g_.arg(fold, 1), 0))
      return 0;
    const std::optional<Affine> offset = Affine::of(state_, loops_, g_.arg(store, 1));
    if (!offset || offset->strides[columns_] != 1 || offset->strides[rows_] != extent(columns_) ||
        (rows_ > 0 && offset->strides[0] != extent(rows_) * extent(columns_)))
      return 0;
    const Id buffer = g_.arg(store);
    const Address address =
        offset->start(state_.mirrors[buffer].write(queue_, Mirror::device), g_.type(buffer));
    return address % MatrixProduct::alignment == 0 ? address : 0;
  }

  State& state_;
  const Graph& g_;
  const Queue& queue_;
  const Nest& nest_;
  const ir::Ids loops_;
  const int depth_, columns_, rows_;  // Positions in `loops_`. A batch comes before them.
};

}  // namespace weft::gpu
