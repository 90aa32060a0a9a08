#include "runtime/bigint/Device.cuh"

namespace ringsmith::bigint {
namespace {

class CudaConverter : public Converter {
public:
  CudaConverter(const Crt &crt, size_t stride, size_t width)
      : stride(stride), tables(crt.tables.size()), words(stride * width),
        view(crt.view(tables.get())) {
    queue.upload(tables, crt.tables.data(), crt.tables.size());
  }

  void decompose(Integers numbers, bool negate, uint32_t *rows) override {
    queue.upload(words, numbers.words, numbers.count * numbers.width);
    numbers.words = words.get();
    queue.launch(decomposeKernel, numbers.count * view.count, view, numbers, negate, rows, stride);
    queue.wait();
  }

  void compose(uint32_t *rows, size_t count, Results results) override {
    queue.launch(composeKernel<uint32_t>, count, view, rows, stride,
                 Results{words.get(), results.width});
    queue.download(results.words, words, count * results.width);
  }

private:
  size_t stride;
  Buffer tables, words;
  CrtView view;
  Queue queue;
};

} // namespace

std::unique_ptr<Converter> makeCudaConverter(const Crt &crt, size_t stride, size_t width) {
  return std::make_unique<CudaConverter>(crt, stride, width);
}

} // namespace ringsmith::bigint
