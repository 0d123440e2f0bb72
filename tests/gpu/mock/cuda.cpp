// Stands in for libcuda, NVRTC and cuBLASLt, by the toolkit's own declarations, so that Weft's CUDA
// driver can run without a GPU. Kernels go to OpenCL. It is as unhelpful as the real ones may be:
// work happens only when it is waited for, the context must be current, and memory is scarce.
#if __has_include(<cublasLt.h>)
#include <cublasLt.h>
#include <cuda.h>
#include <nvrtc.h>

#include <cstring>
#include <list>
#include <weft/gpu/drivers/disk_cache.hpp>
#include <weft/gpu/drivers/opencl.hpp>
#include <weft/ir/half.hpp>

using weft::gpu::Address;
using weft::gpu::Argument;
using Work = std::list<std::function<void()>>;

struct CUfunc_st {
  weft::gpu::Function function;
  std::vector<bool> addresses;
};
struct CUmod_st : CUfunc_st {};
struct CUgraph_st : Work {};
struct CUgraphExec_st : Work {};
struct CUevent_st {
  CUstream stream;
  std::chrono::steady_clock::time_point time;
};
struct CUstream_st {};
struct _nvrtcProgram : std::string {};

namespace {

constexpr std::size_t memory_bytes = 12 << 20;
constexpr int spacing =
    40;  // Allocations lie 2^40 bytes apart, so a shifted address finds its own.

struct Machine {
  weft::gpu::OpenClDriver device{0};
  std::recursive_mutex mutex;
  std::map<CUstream, Work> streams;
  std::vector<std::pair<Address, std::size_t>> allocations{{}};
  std::map<const char*, std::size_t> pinned;
  std::size_t used = 0;

  Argument locate(CUdeviceptr pointer) const {
    const std::size_t which = (pointer + (1ULL << (spacing - 1))) >> spacing;
    const auto shift = static_cast<std::int64_t>(pointer - (which << spacing));
    return {static_cast<std::int64_t>(allocations.at(which).first) + shift, true, shift};
  }
  Address at(CUdeviceptr pointer) const { return static_cast<Address>(locate(pointer).bits); }

  void finish(CUstream stream) {
    for (const auto& work : std::exchange(streams[stream], {})) {
      work();
      device.synchronize(nullptr);
    }
  }
};

Machine& machine() {
  static auto& only = *new Machine;
  return only;
}

thread_local int contexts = 0;

CUresult in_context(const std::function<void(Machine&)>& action) {
  if (contexts == 0) return CUDA_ERROR_INVALID_CONTEXT;
  const std::lock_guard lock(machine().mutex);
  action(machine());
  return CUDA_SUCCESS;
}

CUresult enqueue(CUstream stream, const std::function<void()>& work) {
  return in_context([&](Machine& m) { m.streams[stream].push_back(work); });
}

template <class T, class U>
CUresult give(T* to, U value) {
  *to = value;
  return CUDA_SUCCESS;
}

std::function<void()> launch(CUfunction kernel, unsigned blocks, unsigned threads, void** values) {
  const std::lock_guard lock(machine().mutex);
  std::vector<Argument> arguments;
  for (const bool address : kernel->addresses) {
    const std::int64_t bits = *static_cast<std::int64_t*>(*values++);
    arguments.push_back(address ? machine().locate(bits) : Argument{bits, false});
  }
  return [=] {
    machine().device.launch(nullptr, kernel->function, blocks, static_cast<int>(threads),
                            arguments);
  };
}

std::function<void()> fill(CUdeviceptr to, unsigned byte, std::size_t bytes) {
  return [=] {
    machine().device.fill(nullptr, machine().at(to), static_cast<std::uint8_t>(byte), bytes);
  };
}

// Only a chain keeps the nodes in order.
CUresult add_node(CUgraphNode* node, CUgraph graph, const CUgraphNode* earlier, std::size_t count,
                  const std::function<void()>& work) {
  if (graph->empty() ? count != 0
                     : count != 1 || *earlier != reinterpret_cast<CUgraphNode>(&graph->back()))
    return CUDA_ERROR_INVALID_VALUE;
  return in_context(
      [&](Machine&) { *node = reinterpret_cast<CUgraphNode>(&graph->emplace_back(work)); });
}

struct Layout {
  cudaDataType type;
  std::int64_t rows, columns, leading;
  std::int32_t batch = 1;
  std::int64_t apart = 0;

  std::size_t width() const { return type == CUDA_R_64F ? 8 : type == CUDA_R_32F ? 4 : 2; }
  std::size_t bytes() const {
    return ((batch - 1) * apart + (columns - 1) * leading + rows) * width();
  }

  std::vector<char> fetch(const void* from) const {
    std::vector<char> cells(bytes());
    machine().device.download(nullptr, cells.data(),
                              machine().at(reinterpret_cast<CUdeviceptr>(from)), cells.size());
    machine().device.synchronize(nullptr);
    return cells;
  }
  double get(const std::vector<char>& cells, std::int64_t k, std::int64_t row,
             std::int64_t column) const {
    const void* const cell = &cells.at((k * apart + column * leading + row) * width());
    if (type == CUDA_R_64F) return *static_cast<const double*>(cell);
    if (type == CUDA_R_32F) return *static_cast<const float*>(cell);
    const std::uint16_t bits = *static_cast<const std::uint16_t*>(cell);
    return type == CUDA_R_16F ? weft::ir::from_half(bits)
                              : std::bit_cast<float>(std::uint32_t{bits} << 16);
  }
};

struct Operation {
  std::int32_t turn_a = CUBLAS_OP_N, turn_b = CUBLAS_OP_N;
};

template <class T>
cublasStatus_t set(T& field, const void* value, std::size_t bytes) {
  if (bytes != sizeof field) return CUBLAS_STATUS_INVALID_VALUE;
  std::memcpy(&field, value, bytes);
  return CUBLAS_STATUS_SUCCESS;
}

template <class T>
T& as(void* handle) {
  return *static_cast<T*>(handle);
}

}  // namespace

CUresult cuInit(unsigned) { return CUDA_SUCCESS; }
CUresult cuDriverGetVersion(int* version) { return give(version, 13000); }
CUresult cuGetErrorString(CUresult, const char** text) { return give(text, nullptr); }
CUresult cuDeviceGetCount(int* count) { return give(count, 1); }
CUresult cuDeviceGet(CUdevice* device, int index) { return give(device, index); }
CUresult cuDeviceGetName(char* name, int bytes, CUdevice) {
  std::snprintf(name, bytes, "mock");
  return CUDA_SUCCESS;
}
CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice) {
  switch (which) {
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK: return give(value, 1024);
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK: return give(value, 48 << 10);
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return give(value, 2);
    default: return give(value, 0);
  }
}
CUresult cuDeviceTotalMem(std::size_t* bytes, CUdevice) { return give(bytes, memory_bytes); }
CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice) {
  return give(context, reinterpret_cast<CUcontext>(&machine()));
}
CUresult cuCtxPushCurrent(CUcontext) { return give(&contexts, contexts + 1); }
CUresult cuCtxPopCurrent(CUcontext*) { return give(&contexts, contexts - 1); }
CUresult cuCtxSynchronize() {
  return in_context([](Machine& m) {
    for (const auto& stream : m.streams) m.finish(stream.first);
  });
}

CUresult cuMemAlloc(CUdeviceptr* pointer, std::size_t bytes) {
  *pointer = 0;
  const CUresult status = in_context([&](Machine& m) {
    if (m.used + bytes > memory_bytes) return;
    m.used += bytes;
    *pointer = m.allocations.size() << spacing;
    m.allocations.emplace_back(m.device.allocate(bytes), bytes);
  });
  return status != CUDA_SUCCESS || *pointer ? status : CUDA_ERROR_OUT_OF_MEMORY;
}
CUresult cuMemFree(CUdeviceptr pointer) {
  return in_context([&](Machine& m) {
    m.device.free(m.at(pointer));
    m.used -= m.allocations[pointer >> spacing].second;
  });
}
CUresult cuMemHostAlloc(void** memory, std::size_t bytes, unsigned) {
  return in_context(
      [&](Machine& m) { m.pinned[static_cast<char*>(*memory = new char[bytes])] = bytes; });
}
CUresult cuPointerGetAttribute(void*, CUpointer_attribute, CUdeviceptr) {
  return CUDA_ERROR_INVALID_VALUE;
}
CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, std::size_t bytes, CUstream stream) {
  return enqueue(stream, [=] { machine().device.upload(nullptr, machine().at(to), from, bytes); });
}
CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  std::memset(to, 0xee, bytes);  // The copy may as well have begun.
  return enqueue(stream,
                 [=] { machine().device.download(nullptr, to, machine().at(from), bytes); });
}
CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  return enqueue(
      stream, [=] { machine().device.copy(nullptr, machine().at(to), machine().at(from), bytes); });
}
CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char byte, std::size_t bytes, CUstream stream) {
  return enqueue(stream, fill(to, byte, bytes));
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return in_context([&](Machine& m) {
    const std::string source = static_cast<const char*>(image);
    const weft::gpu::DiskCache disk;
    const std::string key = m.device.properties().compiler + source;
    if (!disk.find(key)) disk.store(key, m.device.compile(source));
    const std::optional<std::string> kept = disk.find(key);
    *module = new CUmod_st{{m.device.load(kept ? *kept : m.device.compile(source)), {}}};
    const std::size_t end = source.find('{', source.find("KERNEL("));
    for (std::size_t at = source.find("KERNEL(") + 7; at < end;) {
      at = source.find_first_not_of(" \n", at);
      const bool address = source.compare(at, 6, "BUFFER") == 0;
      (*module)->addresses.push_back(address);
      at = std::min(end, source.find(',', address ? source.find(')', at) : at)) + 1;
    }
  });
}
CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char*) {
  return give(function, module);
}
CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction, int, std::size_t) {
  return in_context([&](Machine&) { *blocks = 3; });
}
CUresult cuLaunchKernel(CUfunction kernel, unsigned blocks, unsigned, unsigned, unsigned threads,
                        unsigned, unsigned, unsigned, CUstream stream, void** arguments, void**) {
  return blocks == 0 ? CUDA_ERROR_INVALID_VALUE
                     : enqueue(stream, launch(kernel, blocks, threads, arguments));
}

CUresult cuGraphCreate(CUgraph* graph, unsigned) { return give(graph, new CUgraph_st); }
CUresult cuGraphAddKernelNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* earlier,
                              std::size_t count, const CUDA_KERNEL_NODE_PARAMS* p) {
  if (p->gridDimY * p->gridDimZ * p->blockDimY * p->blockDimZ != 1 || p->sharedMemBytes ||
      p->extra || p->kern || p->ctx)
    return CUDA_ERROR_INVALID_VALUE;
  return add_node(node, graph, earlier, count,
                  launch(p->func, p->gridDimX, p->blockDimX, p->kernelParams));
}
CUresult cuGraphAddMemsetNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* earlier,
                              std::size_t count, const CUDA_MEMSET_NODE_PARAMS* p,
                              CUcontext context) {
  if (p->elementSize != 1 || p->height != 1 || !context) return CUDA_ERROR_INVALID_VALUE;
  return add_node(node, graph, earlier, count, fill(p->dst, p->value, p->width));
}
CUresult cuGraphInstantiate(CUgraphExec* ready, CUgraph graph, unsigned long long) {
  return give(ready, new CUgraphExec_st{*graph});
}
CUresult cuGraphLaunch(CUgraphExec ready, CUstream stream) {
  return in_context([&](Machine& m) {
    m.streams[stream].insert(m.streams[stream].end(), ready->begin(), ready->end());
  });
}
CUresult cuGraphExecDestroy(CUgraphExec ready) {
  return in_context([&](Machine&) { delete ready; });
}
CUresult cuGraphDestroy(CUgraph graph) {
  return in_context([&](Machine&) { delete graph; });
}

CUresult cuEventCreate(CUevent* event, unsigned) {
  return in_context([&](Machine&) { *event = new CUevent_st{}; });
}
CUresult cuEventRecord(CUevent event, CUstream stream) {
  event->stream = stream;
  return enqueue(stream, [=] { event->time = std::chrono::steady_clock::now(); });
}
CUresult cuEventSynchronize(CUevent event) { return cuStreamSynchronize(event->stream); }
#undef cuEventElapsedTime
extern "C" CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent stop) {
  return give(milliseconds,
              std::chrono::duration<float, std::milli>(stop->time - start->time).count());
}
CUresult cuEventDestroy(CUevent event) {
  return in_context([&](Machine&) { delete event; });
}
CUresult cuStreamCreate(CUstream* stream, unsigned) {
  return in_context([&](Machine&) { *stream = new CUstream_st; });
}
CUresult cuStreamSynchronize(CUstream stream) {
  return in_context([&](Machine& m) { m.finish(stream); });
}

// A "cubin" is the kernel's source, without its prelude.
nvrtcResult nvrtcVersion(int* major, int* minor) {
  *major = *minor = 0;
  return NVRTC_SUCCESS;
}
const char* nvrtcGetErrorString(nvrtcResult) { return "mock"; }
nvrtcResult nvrtcCreateProgram(nvrtcProgram* program, const char* source, const char*, int,
                               const char* const*, const char* const*) {
  *program = new _nvrtcProgram{source + std::strlen(weft::gpu::cuda_prelude)};
  return NVRTC_SUCCESS;
}
nvrtcResult nvrtcDestroyProgram(nvrtcProgram* program) {
  delete *program;
  return NVRTC_SUCCESS;
}
nvrtcResult nvrtcCompileProgram(nvrtcProgram, int, const char* const*) { return NVRTC_SUCCESS; }
nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, std::size_t* bytes) {
  *bytes = program->size() + 1;
  return NVRTC_SUCCESS;
}
nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char* to) {
  std::memcpy(to, program->c_str(), program->size() + 1);
  return NVRTC_SUCCESS;
}
nvrtcResult nvrtcGetPTXSize(nvrtcProgram program, std::size_t* bytes) {
  return nvrtcGetCUBINSize(program, bytes);
}
nvrtcResult nvrtcGetPTX(nvrtcProgram program, char* to) { return nvrtcGetCUBIN(program, to); }
nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram program, std::size_t* bytes) {
  return nvrtcGetCUBINSize(program, bytes);
}
nvrtcResult nvrtcGetProgramLog(nvrtcProgram program, char* to) {
  return nvrtcGetCUBIN(program, to);
}

cublasStatus_t cublasLtCreate(cublasLtHandle_t*) {
  return contexts > 0 ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_INITIALIZED;
}
cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t* made, cublasComputeType_t compute,
                                        cudaDataType_t scale) {
  *made = reinterpret_cast<cublasLtMatmulDesc_t>(new Operation);
  return compute == (scale == CUDA_R_64F ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F)
             ? CUBLAS_STATUS_SUCCESS
             : CUBLAS_STATUS_INVALID_VALUE;
}
cublasStatus_t cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t of,
                                              cublasLtMatmulDescAttributes_t which,
                                              const void* value, std::size_t bytes) {
  return set(
      which == CUBLASLT_MATMUL_DESC_TRANSA ? as<Operation>(of).turn_a : as<Operation>(of).turn_b,
      value, bytes);
}
cublasStatus_t cublasLtMatmulDescDestroy(cublasLtMatmulDesc_t of) {
  delete &as<Operation>(of);
  return CUBLAS_STATUS_SUCCESS;
}
cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t* made, cudaDataType type,
                                          std::uint64_t rows, std::uint64_t columns,
                                          std::int64_t leading) {
  const auto height = static_cast<std::int64_t>(rows);
  *made = reinterpret_cast<cublasLtMatrixLayout_t>(
      new Layout{type, height, static_cast<std::int64_t>(columns), leading});
  return leading >= height ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}
cublasStatus_t cublasLtMatrixLayoutSetAttribute(cublasLtMatrixLayout_t of,
                                                cublasLtMatrixLayoutAttribute_t which,
                                                const void* value, std::size_t bytes) {
  return which == CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT ? set(as<Layout>(of).batch, value, bytes)
                                                     : set(as<Layout>(of).apart, value, bytes);
}
cublasStatus_t cublasLtMatrixLayoutDestroy(cublasLtMatrixLayout_t of) {
  delete &as<Layout>(of);
  return CUBLAS_STATUS_SUCCESS;
}
cublasStatus_t cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t*) {
  return CUBLAS_STATUS_SUCCESS;
}
cublasStatus_t cublasLtMatmulPreferenceSetAttribute(cublasLtMatmulPreference_t,
                                                    cublasLtMatmulPreferenceAttributes_t which,
                                                    const void*, std::size_t bytes) {
  return bytes == (which == CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES ? 8 : 4)
             ? CUBLAS_STATUS_SUCCESS
             : CUBLAS_STATUS_INVALID_VALUE;
}
cublasStatus_t cublasLtMatmulPreferenceDestroy(cublasLtMatmulPreference_t) {
  return CUBLAS_STATUS_SUCCESS;
}
cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t, cublasLtMatmulDesc_t,
                                              cublasLtMatrixLayout_t, cublasLtMatrixLayout_t,
                                              cublasLtMatrixLayout_t, cublasLtMatrixLayout_t,
                                              cublasLtMatmulPreference_t, int,
                                              cublasLtMatmulHeuristicResult_t* choices,
                                              int* count) {
  *choices = {};
  *count = 1;
  return CUBLAS_STATUS_SUCCESS;
}
cublasStatus_t cublasLtMatmul(cublasLtHandle_t, cublasLtMatmulDesc_t operation, const void* alpha,
                              const void* a, cublasLtMatrixLayout_t a_layout, const void* b,
                              cublasLtMatrixLayout_t b_layout, const void* beta, const void*,
                              cublasLtMatrixLayout_t, void* d, cublasLtMatrixLayout_t d_layout,
                              const cublasLtMatmulAlgo_t*, void*, std::size_t,
                              cudaStream_t stream) {
  const Layout x = as<Layout>(a_layout), y = as<Layout>(b_layout), z = as<Layout>(d_layout);
  const bool turn_a = as<Operation>(operation).turn_a == CUBLAS_OP_T,
             turn_b = as<Operation>(operation).turn_b == CUBLAS_OP_T;
  const bool doubles = z.type == CUDA_R_64F;
  const auto number = [&](const void* at) {
    return doubles ? *static_cast<const double*>(at) : *static_cast<const float*>(at);
  };
  const std::int64_t depth = turn_a ? x.rows : x.columns;
  if (number(alpha) != 1 || number(beta) != 0 || (turn_a ? x.columns : x.rows) != z.rows ||
      (turn_b ? y.rows : y.columns) != z.columns || (turn_b ? y.columns : y.rows) != depth ||
      (weft::gpu::address_of(a) | weft::gpu::address_of(b) | weft::gpu::address_of(d)) % 16 != 0)
    return CUBLAS_STATUS_INVALID_VALUE;
  const CUresult status = enqueue(stream, [=] {
    const std::vector<char> left = x.fetch(a), right = y.fetch(b);
    std::vector<char> sums = z.fetch(d);
    for (std::int64_t cell = 0; cell < z.batch * z.columns * z.rows; ++cell) {
      const std::int64_t i = cell % z.rows, j = cell / z.rows % z.columns,
                         n = cell / z.rows / z.columns;
      double sum = 0;
      for (std::int64_t k = 0; k < depth; ++k)
        sum += x.get(left, n, turn_a ? k : i, turn_a ? i : k) *
               y.get(right, n, turn_b ? j : k, turn_b ? k : j);
      const auto rounded = static_cast<float>(sum);
      std::memcpy(&sums.at((n * z.apart + j * z.leading + i) * z.width()),
                  doubles ? static_cast<const void*>(&sum) : &rounded, z.width());
    }
    machine().device.upload(nullptr, machine().at(reinterpret_cast<CUdeviceptr>(d)), sums.data(),
                            sums.size());
    machine().device.synchronize(nullptr);
  });
  return status == CUDA_SUCCESS ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_EXECUTION_FAILED;
}

#endif
