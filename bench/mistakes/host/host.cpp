// Launches cases for compute-sanitizer, with no kernel, fill or guard zone of kerf's in its view.
// Each argument is a file of steps. Its progress goes to stderr, apart from the tool's reports on stdout.
#include <cuda.h>
#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <deque>
#include <fstream>
#include <iomanip>
#include <map>
#include <string>
#include <vector>

namespace {

void require(bool holds, const std::string& what, const char* cause) {
  if (holds) return;
  std::fprintf(stderr, "failed: %s: %s\n", what.c_str(), cause);
  std::exit(1);
}

void check(cudaError_t error, const std::string& what) { require(error == cudaSuccess, what, cudaGetErrorName(error)); }

struct Buffer {
  void* at;
  size_t bytes;
};

// Nothing is freed, so that no case gets memory that an earlier one wrote.
class Job {
 public:
  explicit Job(const char* path) : in(path) { require(in.is_open(), path, "cannot be opened"); }

  void run() {
    in >> std::boolalpha;
    for (std::string step, name; in >> step >> std::quoted(name);) {
      if (step == "load") check(cudaLibraryLoadFromFile(&library, name.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0), step);
      else if (step == "allocate") allocate(buffers[name]);
      else if (step == "upload") upload(buffers.at(name));
      else if (step == "download") download(buffers.at(name));
      else if (step == "map") encode(maps[name]);
      else if (step == "launch") launch(name);
      else require(false, step, "is no step");
    }
    require(in.eof(), "a step", "is malformed");
  }

 private:
  void allocate(Buffer& b) {
    in >> b.bytes;
    check(cudaMalloc(&b.at, b.bytes), "allocate");
  }

  void upload(const Buffer& b) {
    std::string path;
    in >> std::quoted(path);
    std::vector<char> content(b.bytes);
    require(std::ifstream(path, std::ios::binary).read(content.data(), b.bytes).good(), path, "cannot be read");
    check(cudaMemcpy(b.at, content.data(), b.bytes, cudaMemcpyHostToDevice), "upload");
  }

  void download(const Buffer& b) {
    std::fprintf(stderr, "download %p\n", b.at);
    std::vector<char> content(b.bytes);
    check(cudaMemcpy(content.data(), b.at, b.bytes, cudaMemcpyDeviceToHost), "download");
  }

  void encode(CUtensorMap& map) {
    std::string buffer;
    cuuint64_t element, dims[2];
    cuuint32_t box[2], swizzle;
    in >> buffer >> element >> dims[0] >> dims[1] >> box[0] >> box[1] >> swizzle;
    require(swizzle == 0 || swizzle == 128, "map", "the swizzle must be 0 or 128");
    void* entry;
    check(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &entry, 12000, cudaEnableDefault), "map");
    const cuuint64_t stride = element * dims[0];
    const cuuint32_t steps[2] = {1, 1};
    const CUresult error = reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(entry)(
        &map, element == 2 ? CU_TENSOR_MAP_DATA_TYPE_FLOAT16 : CU_TENSOR_MAP_DATA_TYPE_INT32, 2, buffers.at(buffer).at, dims, &stride,
        box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle ? CU_TENSOR_MAP_SWIZZLE_128B : CU_TENSOR_MAP_SWIZZLE_NONE,
        CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
    require(error == CUDA_SUCCESS, "map", "the driver refuses it");
  }

  void launch(const std::string& name) {
    cudaLaunchConfig_t config = {};
    config.gridDim = config.blockDim = dim3();
    unsigned cluster, count;
    bool cooperative;
    in >> config.gridDim.x >> config.blockDim.x >> cluster >> cooperative >> count;
    std::deque<int> numbers;
    std::vector<void*> args;
    for (std::string arg; args.size() < count && in >> arg;) {
      if (buffers.count(arg)) args.push_back(&buffers[arg].at);
      else if (maps.count(arg)) args.push_back(&maps[arg]);
      else args.push_back(&numbers.emplace_back(std::stoi(arg)));
    }
    cudaLaunchAttribute attributes[2] = {};
    attributes[0].id = cudaLaunchAttributeCooperative;
    attributes[0].val.cooperative = cooperative;
    attributes[1].id = cudaLaunchAttributeClusterDimension;
    attributes[1].val.clusterDim = {cluster, 1, 1};
    config.attrs = attributes;
    config.numAttrs = cluster ? 2 : 1;
    cudaKernel_t kernel;
    check(cudaLibraryGetKernel(&kernel, library, name.c_str()), name);
    check(cudaLaunchKernelExC(&config, kernel, args.data()), "launch");
    check(cudaDeviceSynchronize(), "kernel");
  }

  std::ifstream in;
  cudaLibrary_t library = nullptr;
  std::map<std::string, Buffer> buffers;
  std::map<std::string, CUtensorMap> maps;
};

}  // namespace

int main(int argc, char** argv) {
  for (int i = 1; i < argc; i++) {
    std::fputs("started\n", stderr);
    Job(argv[i]).run();
  }
  std::fputs("finished\n", stderr);
}
