#include "runtime/evaluator/ResultsFile.h"

#include <cerrno>
#include <utility>

namespace ringsmith {

static void check(bool succeeded) {
  if (!succeeded)
    throw Error(Error::Kind::Resource, "cannot keep results in a temporary file: " +
                                           std::generic_category().message(errno));
}

void ResultsFile::write(const Chunk &chunk) {
  if (isStarted || chunk.rows == 0) {
    file.write(chunk);
    if (!std::exchange(isStarted, true) && spool)
      writeWaiting();
    return;
  }
  if (!spool)
    spool.reset(std::tmpfile());
  check(spool != nullptr);
  for (const Block &block : chunk.blocks)
    check(std::fwrite(block.words().data(), block.words().size_bytes(), 1, spool.get()) == 1);
  waiting.push_back(chunk.rows);
}

void ResultsFile::writeWaiting() {
  check(std::fseek(spool.get(), 0, SEEK_SET) == 0);
  for (const int64_t rows : waiting) {
    Chunk chunk(header, rows);
    for (Block &block : chunk.blocks)
      check(std::fread(block.words().data(), block.words().size_bytes(), 1, spool.get()) == 1);
    file.write(chunk);
  }
}

} // namespace ringsmith
