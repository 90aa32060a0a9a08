#include "runtime/bigint/Device.cuh"

namespace ringsmith::bigint {
namespace {

class CudaConverter : public Converter {
public:
  CudaConverter(const Crt &crt, size_t stride, size_t width)
      : stride(stride), tables(deviceArray<uint64_t>(crt.tables.size())),
        words(deviceArray<uint64_t>(stride * width)), view(crt.view(tables.get())) {
    stream.copy(tables.get(), crt.tables.data(), crt.tables.size());
    stream.wait();
  }

  void decompose(Integers numbers, bool negate, uint32_t *rows) override {
    stream.copy(words.get(), numbers.words, numbers.count * numbers.width);
    numbers.words = words.get();
    stream.launch(decomposeKernel, numbers.count * view.count, view, numbers, negate, rows, stride);
    stream.wait();
  }

  void compose(uint32_t *rows, size_t count, Results results) override {
    stream.launch(composeKernel<uint32_t>, count, view, rows, stride,
                  Results{words.get(), results.width});
    stream.copy(results.words, words.get(), count * results.width);
    stream.wait();
  }

private:
  size_t stride;
  CudaArray<uint64_t> tables, words;
  CrtView view;
  Stream stream;
};

} // namespace

std::unique_ptr<Converter> makeCudaConverter(const Crt &crt, size_t stride, size_t width) {
  return std::make_unique<CudaConverter>(crt, stride, width);
}

} // namespace ringsmith::bigint
