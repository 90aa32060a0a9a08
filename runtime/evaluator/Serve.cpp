#include "runtime/evaluator/Serve.h"

#include "runtime/evaluator/Evaluator.h"
#include "runtime/evaluator/Npy.h"
#include "runtime/evaluator/Pooling.h"
#include "runtime/evaluator/ResultsFile.h"

#include <CLI/CLI.hpp>
#include <unistd.h>

#include <csignal>
#include <future>
#include <iomanip>
#include <iostream>
#include <list>

namespace ringsmith {
namespace {

struct Options {
  std::string key, output;
  std::vector<std::string> inputs;
  size_t repeats = 0;
};

/// Reads each chunk while the one before is evaluated.
class CiphertextFile {
public:
  explicit CiphertextFile(const std::string &path) : bytes(path), reader(bytes) {}

  Source source() {
    return {&reader.header(), [this] {
              SharedChunk chunk = coming.valid() ? coming.get() : reader.next();
              consumed = bytes.position();
              if (chunk)
                readAhead();
              return chunk;
            }};
  }

  void readAhead() {
    coming = std::async(std::launch::async, [this] { return reader.next(); });
  }

  uint64_t size() const { return bytes.size().value_or(0); }

  uint64_t consumed = 0;

private:
  ByteSource bytes;
  DocumentReader reader;
  std::future<SharedChunk> coming;
};

/// One line on a terminal, which is erased at the end.
class Progress {
public:
  explicit Progress(const std::list<CiphertextFile> &files) : files(files) {}
  Progress(const Progress &) = delete;
  Progress &operator=(const Progress &) = delete;
  ~Progress() { show(""); }

  void advance(int64_t count) {
    rows += count;
    uint64_t done = 0;
    uint64_t total = 0;
    for (const CiphertextFile &file : files) {
      done += std::min(file.consumed, file.size());
      total += file.size();
    }
    if (rows != 0)
      show("evaluated " + std::to_string(rows) + " rows" +
           (total != 0 ? " (" + std::to_string(100 * done / total) + "%)" : ""));
  }

private:
  void show(const std::string &text) const {
    if (rows != 0 && isatty(STDERR_FILENO) != 0)
      std::cerr << "\r\33[K" << text << std::flush;
  }

  const std::list<CiphertextFile> &files;
  int64_t rows = 0;
};

void protect(const std::string &source, const std::string &output) {
  std::error_code ignored;
  if (std::filesystem::is_regular_file(output, ignored) &&
      std::filesystem::equivalent(source, output, ignored))
    throw Error(Error::Kind::Input,
                "the output would replace " + source + "; choose another with -o");
}

/// Carried state may be replaced by the next.
void protect(CiphertextFile &file, const std::string &source, const std::string &output) {
  if (!file.source().header->round)
    protect(source, output);
}

/// An argument is NAME=FILE if it starts with the name of a public input, and else a ciphertext.
std::vector<Array> readArguments(const Options &options, const Manifest &manifest,
                                 std::list<CiphertextFile> &files) {
  const std::vector<Input> &inputs = manifest.inputs;
  std::vector<Array> arrays(inputs.size());
  std::vector<bool> given(inputs.size());
  for (const std::string &argument : options.inputs) {
    const auto input = std::ranges::find_if(inputs, [&](const Input &candidate) {
      return !isSupplied(candidate) && argument.starts_with(candidate.name + "=");
    });
    if (input == inputs.end()) {
      protect(files.emplace_back(argument), argument, options.output);
      continue;
    }
    const size_t index = input - inputs.begin();
    if (!input->isPublic)
      throw Error(Error::Kind::Input,
                  input->name + " is secret: encrypt it, and pass the ciphertext's file alone");
    if (given[index])
      throw Error(Error::Kind::Input, input->name + " is given twice");
    given[index] = true;
    ByteSource file(argument.substr(input->name.size() + 1));
    protect(file.name(), options.output);
    arrays[index] = readPublicInput(file, *input);
  }

  std::optional<int64_t> rows;
  for (size_t index = 0; index < inputs.size(); ++index) {
    const Input &input = inputs[index];
    if (isSupplied(input))
      continue;
    if (input.isPublic && !given[index])
      throw Error(Error::Kind::Input,
                  "a public input is missing: pass " + input.name + "=FILE.npy");
    if (input.isPublic && input.anyRows) {
      const int64_t count = arrays[index].shape.front();
      if (rows.value_or(count) != count)
        throw Error(Error::Kind::Input, "public inputs must have equally many rows");
      rows = count;
    }
  }
  return arrays;
}

void evaluateFiles(Evaluator &evaluator, const Options &options) {
  protect(options.key, options.output);
  ByteSource keyBytes(options.key);
  DocumentReader key(keyBytes);
  if (key.header().kind == DocumentKind::SecretKey)
    throw Error(Error::Kind::KeyMismatch,
                options.key + " is a secret key, which must stay with its owner; pass the "
                              "evaluation key");
  std::list<CiphertextFile> files;
  std::vector<Array> arrays = readArguments(options, evaluator.manifest(), files);
  std::vector<Source> sources;
  for (CiphertextFile &file : files)
    sources.push_back(file.source());

  const Header results = evaluator.check(key.header(), sources);
  ResultsFile output(options.output, results);
  Progress progress(files);
  // Totals show nothing until the end, so their progress is that of reading one input.
  const std::vector<Input> &inputs = evaluator.manifest().inputs;
  const auto counted = std::ranges::find_if(
      inputs, [](const Input &input) { return input.anyRows && !input.isPublic; });
  for (Source &source : sources)
    if (results.chunkRows() == 0 && counted != inputs.end() &&
        std::ranges::count(source.header->inputs, counted->name, &Input::name) != 0)
      source.next = [&progress, next = std::move(source.next)] {
        SharedChunk chunk = next();
        progress.advance(chunk ? chunk->rows : 0);
        return chunk;
      };
  // The files are read while the card starts and the constants are encoded.
  std::future<Document> wholeKey = std::async(std::launch::async, [&] { return key.readAll(); });
  for (CiphertextFile &file : files)
    file.readAhead();
  evaluator.load();

  std::future<void> written = std::async(std::launch::deferred, [] {});
  evaluator.evaluate(wholeKey.get(), sources, std::move(arrays), [&](const SharedChunk &chunk) {
    written.get();
    written = std::async(std::launch::async, [&output, chunk] { output.write(*chunk); });
    progress.advance(chunk->rows);
  });
  written.get();
  output.commit();
}

void benchmark(Evaluator &evaluator, size_t repeats) {
  std::vector<double> seconds = evaluator.benchmark(repeats);
  std::ranges::sort(seconds);
  const double median = (seconds[(repeats - 1) / 2] + seconds[repeats / 2]) / 2;
  std::cout << "warm evaluation: " << std::fixed << std::setprecision(3) << median * 1e3
            << " ms (median of " << repeats << ")\n";
}

std::string describeInputs(const Manifest &manifest) {
  std::string secret;
  std::string clear;
  for (const Input &input : manifest.inputs)
    if (!isSupplied(input) && !input.unused)
      (input.isPublic ? clear : secret) += " " + input.name;
  return "Encrypted inputs:" + (secret.empty() ? " none" : secret) +
         "\nPublic inputs:" + (clear.empty() ? " none" : clear) +
         (manifest.parameters.security == 0 ? "\nThis program's parameters are insecure." : "");
}

} // namespace

int serve(std::span<const Step> steps, std::span<const uint8_t> plan, Target target, int argc,
          char **argv) {
  // A file past its size limit is then an error like any other.
  std::signal(SIGXFSZ, SIG_IGN);
  Options options;
  CLI::App app("Evaluates a circuit that Ringsmith compiled, on encrypted inputs.");
  CLI::Option *key = app.add_option("--key", options.key, "The evaluation key")->type_name("FILE");
  CLI::Option *output =
      app.add_option("-o,--output", options.output, "The file of results")->type_name("FILE");
  app.add_option("inputs", options.inputs, "Ciphertext files, and public inputs as NAME=FILE.npy")
      ->needs(key);
  app.add_option("--benchmark", options.repeats, "Time N warm evaluations of random inputs")
      ->option_text("N")
      ->check(CLI::Range(1, 1'000'000));
  key->needs(output);
  output->needs(key);

  try {
    Evaluator evaluator(readPlan(steps, plan), target);
    app.footer(describeInputs(evaluator.manifest()));
    app.parse(argc, argv);
    if (key->empty() && options.repeats == 0)
      throw CLI::RequiredError("--key");
    if (!key->empty())
      evaluateFiles(evaluator, options);
    if (options.repeats != 0)
      benchmark(evaluator, options.repeats);
    return 0;
  } catch (const CLI::Success &help) {
    return app.exit(help);
  } catch (const CLI::ParseError &error) {
    std::cerr << "error: " << error.what() << "; see --help\n";
    return 2;
  } catch (const std::bad_alloc &) {
    std::cerr << "error: out of memory\n";
  } catch (const std::exception &error) {
    std::cerr << "error: " << error.what() << "\n";
  }
  return 1;
}

} // namespace ringsmith
