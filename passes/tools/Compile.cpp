// ringsmith-compile: the compiler as the frontend runs it. See docs/compiler-interface.md.

#include "passes/driver/Compile.h"
#include "passes/driver/Report.h"

#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"

#include <filesystem>
#include <fstream>
#include <iostream>
#include <malloc.h>
#include <sstream>

using namespace mlir;
namespace json = llvm::json;

static void send(json::Object message) {
  llvm::outs() << json::Value(std::move(message)) << '\n';
  llvm::outs().flush();
}

static StringRef nameOf(DiagnosticSeverity severity) {
  if (severity == DiagnosticSeverity::Error)
    return "error";
  return severity == DiagnosticSeverity::Remark ? "remark" : "warning";
}

static void report(Diagnostic &diagnostic) {
  json::Array notes;
  for (const Diagnostic &note : diagnostic.getNotes()) {
    const FileLineColRange place = ringsmith::sourceOf(note.getLocation());
    std::string text = note.str();
    // A model's node has no line: the file's name is its whole place.
    if (place && note.getLocation() != diagnostic.getLocation())
      text += place.getStartLine() ? ", at line " + std::to_string(place.getStartLine())
                                   : ", at " + place.getFilename().str();
    notes.push_back(std::move(text));
  }
  json::Object message{{"severity", nameOf(diagnostic.getSeverity())},
                       {"message", diagnostic.str()},
                       {"notes", std::move(notes)}};
  if (const FileLineColRange source = ringsmith::sourceOf(diagnostic.getLocation()))
    message["location"] = json::Object{{"file", source.getFilename().str()},
                                       {"line", source.getStartLine()},
                                       {"column", source.getStartColumn()},
                                       {"end_line", source.getEndLine()},
                                       {"end_column", source.getEndColumn()}};
  send(std::move(message));
}

/// If the frontend has gone, the samples stay NaN, and the fit refuses them.
static std::vector<double> sample(StringRef name, ArrayRef<double> points) {
  send(json::Object{{"sample", name}, {"points", json::Array(points)}});
  std::vector<double> values(points.size(), NAN);
  std::cin.read(reinterpret_cast<char *>(values.data()),
                static_cast<std::streamsize>(values.size() * sizeof(double)));
  return values;
}

/// Gives each `dense_resource<NAME>` its numbers, from the file of that name in `folder`.
static LogicalResult readLargeConstants(Operation *circuit, const std::filesystem::path &folder) {
  bool isWhole = true;
  AttrTypeReplacer replacer;
  replacer.addReplacement([&](DenseResourceElementsAttr named) -> Attribute {
    const std::string path = folder / named.getRawHandle().getKey().str();
    const auto file =
        llvm::MemoryBuffer::getFile(path, /*IsText=*/false, /*RequiresNullTerminator=*/false);
    const ArrayRef<char> bytes =
        file ? ArrayRef((*file)->getBufferStart(), (*file)->getBufferSize()) : ArrayRef<char>();
    if (bool isSplat = false; DenseElementsAttr::isValidRawBuffer(named.getType(), bytes, isSplat))
      return DenseElementsAttr::getFromRawBuffer(named.getType(), bytes);
    emitError(circuit->getLoc()) << "cannot read " << path;
    isWhole = false;
    return named;
  });
  replacer.recursivelyReplaceElementsIn(circuit);
  return success(isWhole);
}

int main(int argc, char **argv) {
  if (argc != 3 && argc != 4) {
    llvm::errs() << "usage: ringsmith-compile CIRCUIT.mlir FOLDER [MANIFEST.json]\n";
    return 2;
  }
  // Large blocks are kept for reuse. Fresh pages would take a third of the time for a large matrix.
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, -1);
  DialectRegistry registry;
  ringsmith::registerDialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.loadAllAvailableDialects();
  context.printOpOnDiagnostic(false);
  context.getDiagEngine().registerHandler(report);

  OwningOpRef<Operation *> parsed =
      parseSourceFile(argv[1], ParserConfig(&context, /*verifyAfterParse=*/false));
  if (!parsed ||
      failed(readLargeConstants(*parsed, std::filesystem::path(argv[1]).parent_path())) ||
      failed(verify(*parsed)))
    return 1;
  ringsmith::OwnedCircuit circuit = cast<ringsmith::rs::CircuitOp>(parsed.release());
  std::ostringstream manifest;
  if (argc == 4 && !(manifest << std::ifstream(argv[3]).rdbuf())) {
    emitError(UnknownLoc::get(&context)) << "cannot read " << argv[3];
    return 1;
  }
  const auto files = ringsmith::compile(std::move(circuit), manifest.view(), sample);
  if (failed(files))
    return 1;
  for (const auto &[name, contents] : *files)
    if (!(std::ofstream(std::string(argv[2]) + "/" + name, std::ios::binary)
          << std::string_view(llvm::toStringRef(contents)) << std::flush)) {
      emitError(UnknownLoc::get(&context)) << "cannot write " << name << " in " << argv[2];
      return 1;
    }
  return 0;
}
