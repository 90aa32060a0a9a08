// ringsmith-compile: the compiler as the frontend runs it. See docs/compiler-interface.md.

#include "passes/driver/Compile.h"
#include "passes/driver/Report.h"

#include "mlir/Parser/Parser.h"

#include <fstream>
#include <iostream>
#include <sstream>

using namespace mlir;
namespace json = llvm::json;

static void send(json::Object message) {
  llvm::outs() << json::Value(std::move(message)) << '\n';
  llvm::outs().flush();
}

static void report(Diagnostic &diagnostic) {
  json::Array notes;
  for (const Diagnostic &note : diagnostic.getNotes())
    notes.push_back(note.str());
  json::Object message{
      {"severity", diagnostic.getSeverity() == DiagnosticSeverity::Error ? "error" : "warning"},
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

int main(int argc, char **argv) {
  if (argc != 3 && argc != 4) {
    llvm::errs() << "usage: ringsmith-compile CIRCUIT.mlir FOLDER [MANIFEST.json]\n";
    return 2;
  }
  DialectRegistry registry;
  ringsmith::registerDialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.loadAllAvailableDialects();
  context.printOpOnDiagnostic(false);
  context.getDiagEngine().registerHandler(report);

  OwningOpRef<Operation *> parsed = parseSourceFile(argv[1], &context);
  if (!parsed)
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
          << contents << std::flush)) {
      emitError(UnknownLoc::get(&context)) << "cannot write " << name << " in " << argv[2];
      return 1;
    }
  return 0;
}
