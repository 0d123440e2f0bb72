#pragma once

#include <memory>
#include <weft/gpu/drivers/driver.hpp>
#include <weft/gpu/drivers/library.hpp>

#define WEFT_CUBLAS_FUNCTIONS(X)                                                              \
  X(cublasLtCreate, int(void**))                                                              \
  X(cublasLtMatmulDescCreate, int(void**, int, int))                                          \
  X(cublasLtMatmulDescSetAttribute, int(void*, int, const void*, std::size_t))                \
  X(cublasLtMatmulDescDestroy, int(void*))                                                    \
  X(cublasLtMatrixLayoutCreate, int(void**, int, std::uint64_t, std::uint64_t, std::int64_t)) \
  X(cublasLtMatrixLayoutSetAttribute, int(void*, int, const void*, std::size_t))              \
  X(cublasLtMatrixLayoutDestroy, int(void*))                                                  \
  X(cublasLtMatmulPreferenceCreate, int(void**))                                              \
  X(cublasLtMatmulPreferenceSetAttribute, int(void*, int, const void*, std::size_t))          \
  X(cublasLtMatmulPreferenceDestroy, int(void*))                                              \
  X(cublasLtMatmulAlgoGetHeuristic,                                                           \
    int(void*, void*, void*, void*, void*, void*, void*, int, void*, int*))                   \
  X(cublasLtMatmul,                                                                           \
    int(void*, void*, const void*, const void*, void*, const void*, void*, const void*,       \
        const void*, void*, void*, void*, const void*, void*, std::size_t, void*))

#define WEFT_CUBLAS_CONSTANTS(X)                                  \
  X(real_32, CUDA_R_32F, 0)                                       \
  X(real_64, CUDA_R_64F, 1)                                       \
  X(real_16, CUDA_R_16F, 2)                                       \
  X(brain_16, CUDA_R_16BF, 14)                                    \
  X(compute_32, CUBLAS_COMPUTE_32F, 68)                           \
  X(compute_64, CUBLAS_COMPUTE_64F, 70)                           \
  X(plain, CUBLAS_OP_N, 0)                                        \
  X(transposed, CUBLAS_OP_T, 1)                                   \
  X(not_supported, CUBLAS_STATUS_NOT_SUPPORTED, 15)               \
  X(turn_a, CUBLASLT_MATMUL_DESC_TRANSA, 3)                       \
  X(turn_b, CUBLASLT_MATMUL_DESC_TRANSB, 4)                       \
  X(batch_count, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, 5)           \
  X(batch_stride, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, 6) \
  X(most_workspace, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, 1)  \
  X(reductions, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, 3)    \
  X(in_compute_type, CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE, 2)   \
  X(alignment_a, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, 5)   \
  X(alignment_b, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, 6)   \
  X(alignment_c, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, 7)   \
  X(alignment_d, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, 8)

namespace weft::gpu {

/// NVIDIA's matrix products. The device's context must be current in every call.
class Cublas {
 public:
  /// cublasLtMatmulHeuristicResult_t.
  struct Choice {
    std::uint64_t algorithm[8];
    std::size_t workspace_bytes;
    int state;
    float waves;
    int reserved[4];
  };

  /// `major` is the newest CUDA that the driver supports.
  explicit Cublas(int major)
      : library("cuBLASLt", toolkit_files("libcublasLt.so", major), "install the CUDA toolkit") {
    check(cublasLtCreate(&handle_));
  }

  bool multiply(Stream stream, const MatrixProduct& p) const {
    // CUBLAS_COMPUTE_32F keeps every bit of a float: TF32 has a compute type of its own.
    const bool doubles = p.c.number == MatrixProduct::Number::Double;
    const Owned operation = make(cublasLtMatmulDescCreate, cublasLtMatmulDescDestroy,
                                 doubles ? compute_64 : compute_32, doubles ? real_64 : real_32);
    set(cublasLtMatmulDescSetAttribute, operation, turn_a, p.a.transposed ? transposed : plain);
    set(cublasLtMatmulDescSetAttribute, operation, turn_b, p.b.transposed ? transposed : plain);
    const Owned a = layout(p.a, p.rows, p.depth, p.batch);
    const Owned b = layout(p.b, p.depth, p.columns, p.batch);
    const Owned c = layout(p.c, p.rows, p.columns, p.batch);

    const Owned wishes = make(cublasLtMatmulPreferenceCreate, cublasLtMatmulPreferenceDestroy);
    const auto wish = cublasLtMatmulPreferenceSetAttribute;
    set(wish, wishes, most_workspace, std::uint64_t{p.workspace_bytes});
    set(wish, wishes, reductions, std::uint32_t{in_compute_type});
    for (const int which : {alignment_a, alignment_b, alignment_c, alignment_d})
      set(wish, wishes, which, MatrixProduct::alignment);
    Choice choice{};
    int found = 0;
    if (cublasLtMatmulAlgoGetHeuristic(handle_, operation.get(), a.get(), b.get(), c.get(), c.get(),
                                       wishes.get(), 1, &choice, &found) != 0 ||
        found == 0 || choice.state != 0)
      return false;

    const double wide[] = {0, 1};
    const float narrow[] = {0, 1};
    const auto number = [&](int k) {
      return doubles ? static_cast<const void*>(wide + k) : narrow + k;
    };
    const int status =
        cublasLtMatmul(handle_, operation.get(), number(1), pointer_to(p.a.address), a.get(),
                       pointer_to(p.b.address), b.get(), number(0), pointer_to(p.c.address),
                       c.get(), pointer_to(p.c.address), c.get(), choice.algorithm,
                       pointer_to(p.workspace), p.workspace_bytes, stream);
    if (status == not_supported) return false;
    check(status);
    return true;
  }

 private:
  using Owned = std::unique_ptr<void, int (*)(void*)>;

  static void check(int status) {
    if (status != 0) throw DeviceError("cuBLASLt failed with status " + std::to_string(status));
  }
  template <class Create, class... A>
  static Owned make(Create create, int (*destroy)(void*), A... arguments) {
    void* made = nullptr;
    check(create(&made, arguments...));
    return {made, destroy};
  }
  template <class Setter, class T>
  static void set(Setter setter, const Owned& of, int attribute, T value) {
    check(setter(of.get(), attribute, &value, sizeof value));
  }

  Owned layout(const MatrixProduct::Matrix& matrix, std::int64_t rows, std::int64_t columns,
               std::int64_t batch) const {
    if (matrix.transposed) std::swap(rows, columns);
    constexpr int types[] = {real_32, real_64, real_16, brain_16};
    const int type = types[static_cast<int>(matrix.number)];
    Owned made =
        make(cublasLtMatrixLayoutCreate, cublasLtMatrixLayoutDestroy, type,
             static_cast<std::uint64_t>(rows), static_cast<std::uint64_t>(columns), matrix.leading);
    set(cublasLtMatrixLayoutSetAttribute, made, batch_count, static_cast<std::int32_t>(batch));
    set(cublasLtMatrixLayoutSetAttribute, made, batch_stride, matrix.apart);
    return made;
  }

  Library library;
  WEFT_CUBLAS_FUNCTIONS(WEFT_GPU_IMPORT)
  WEFT_CUBLAS_CONSTANTS(WEFT_GPU_CONSTANT)
  void* handle_ = nullptr;
};

}  // namespace weft::gpu
