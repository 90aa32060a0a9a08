// Writes results in the order of a file, whatever order the evaluator finds them in.

#pragma once

#include "runtime/format/File.h"

#include <cstdio>

namespace ringsmith {

/// A program that pools has its first chunk last. Any rows that come before it wait in a temporary
/// file, so that memory stays bounded.
class ResultsFile {
public:
  ResultsFile(const std::filesystem::path &path, const Header &header)
      : header(header), file(path, header) {}

  void write(const Chunk &chunk);
  void commit() { file.commit(); }

private:
  void writeWaiting();

  Header header;
  DocumentFile file;
  bool isStarted = false;
  std::unique_ptr<FILE, int (*)(FILE *)> spool{nullptr, std::fclose};
  /// The rows of each chunk in `spool`.
  std::vector<int64_t> waiting;
};

} // namespace ringsmith
