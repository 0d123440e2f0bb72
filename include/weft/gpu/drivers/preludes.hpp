#pragma once

// All that differs between CUDA and OpenCL C. A kernel defines BLOCK, its number of threads. MATCH
// gives a bit for each thread of the warp that has the same byte.
namespace weft::gpu {

inline constexpr const char* cuda_prelude = R"(
typedef signed char i8; typedef short i16; typedef int i32; typedef long long i64;
typedef unsigned char u8; typedef unsigned short u16; typedef unsigned u32;
typedef unsigned long long u64; typedef float f32; typedef double f64;
#define KERNEL extern "C" __global__ __launch_bounds__(BLOCK) void weft_kernel
#define BUFFER(type, name) type name
#define LOCATE(name)
#define ASSUME_ALIGNED(name) name = (decltype(+name))__builtin_assume_aligned(name, 16);
#define GLOBAL
#define SHARED
#define DECLARE_SHARED __shared__
#define UNROLL _Pragma("unroll")
#define LANE ((int)(threadIdx.x & (BLOCK - 1)))
#define GROUP ((i64)blockIdx.x)
#define GROUPS ((i64)gridDim.x)
#define BARRIER() __syncthreads()
#define FENCE() __threadfence()
#define DECLARE_SHUFFLES
#define SHUFFLE_UP(T, to, x, d) to = (T)__shfl_up_sync(0xffffffffu, x, d)
#define WARP_BARRIER() __syncwarp()
#define MATCH(to, byte) to = 0xffffffffu; UNROLL for (int bit = 0; bit < 8; ++bit) { \
  const bool set = (byte >> bit & 1) != 0; \
  const u32 votes = __ballot_sync(0xffffffffu, set); to &= set ? votes : ~votes; }
#define PEEK(word) (*(volatile u32*)(word))
#define FLOAT_ATOMICS
#define atom_add atomicAdd
#define atom_min atomicMin
#define atom_max atomicMax
#define atom_and atomicAnd
#define atom_or atomicOr
#define atom_xor atomicXor
#define atom_cmpxchg atomicCAS
#define as_float __uint_as_float
#define as_uint __float_as_uint
#define as_double(x) __longlong_as_double((i64)(x))
#define as_ulong(x) ((u64)__double_as_longlong(x))
__device__ inline f32 from_half(u16 x) { f32 y; asm("cvt.f32.f16 %0, %1;" : "=f"(y) : "h"(x)); return y; }
__device__ inline u16 to_half(f32 x) { u16 y; asm("cvt.rn.f16.f32 %0, %1;" : "=h"(y) : "f"(x)); return y; }
#define popcount __popcll
#define clz __clzll
)";

// OpenCL 1.2 has no warps, so shuffles go through shared memory; and no pointers on the host, so a
// buffer comes with an offset.
inline constexpr const char* opencl_prelude = R"(
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#pragma OPENCL EXTENSION cl_khr_global_int32_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_global_int32_extended_atomics : enable
#pragma OPENCL EXTENSION cl_khr_local_int32_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_local_int32_extended_atomics : enable
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double f64;
#endif
typedef char i8; typedef short i16; typedef int i32; typedef long i64;
typedef uchar u8; typedef ushort u16; typedef uint u32; typedef ulong u64; typedef float f32;
f32 from_half(u16 x) { return vload_half(0, (const __private half*)&x); }
u16 to_half(f32 x) { u16 y; vstore_half_rte(x, 0, (__private half*)&y); return y; }
#define KERNEL __kernel __attribute__((reqd_work_group_size(BLOCK, 1, 1))) void weft_kernel
#define BUFFER(type, name) type name, i64 name##_offset
#define LOCATE(name) name += name##_offset / (i64)sizeof(*name);
#define ASSUME_ALIGNED(name)
#define GLOBAL __global
#define SHARED __local
#define DECLARE_SHARED __local
#define UNROLL
#define LANE ((int)get_local_id(0))
#define GROUP ((i64)get_group_id(0))
#define GROUPS ((i64)get_num_groups(0))
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#ifdef __NV_CL_C_VERSION
#define FENCE() asm volatile("membar.gl;" ::: "memory")
#else
#define FENCE() mem_fence(CLK_GLOBAL_MEM_FENCE)
#endif
#define DECLARE_SHUFFLES __local i64 shuffled[BLOCK];
#define SHUFFLE_UP(T, to, x, d) BARRIER(); ((__local T*)shuffled)[LANE] = x; BARRIER(); \
  to = ((__local T*)shuffled)[LANE % 32 < d ? LANE : LANE - d]
#define PEEK(word) atom_or(word, 0u)
#define WARP_BARRIER() BARRIER()
#define MATCH(to, byte) BARRIER(); shuffled[LANE] = byte; BARRIER(); to = 0; \
  for (int other = 0; other < 32; ++other) to |= (u32)(shuffled[LANE / 32 * 32 + other] == byte) << other
)";

}  // namespace weft::gpu
