#include "runtime/format/File.h"
#include "test/runtime/format/Manifests.h"

#include <sodium.h>

namespace ringsmith::test {
namespace {

/// Exits with the answer of `sodium_init`, which is 1 if it has been called before.
[[noreturn]] void writeHeaderAndExit() {
  const Manifest manifest = integerManifest();
  const Header header{DocumentKind::Inputs,
                      {7},
                      manifest.parameters,
                      true,
                      {},
                      manifest.inputs,
                      {},
                      {},
                      {},
                      {},
                      {}};
  const DocumentWriter writer(header, [](std::span<const std::byte>) {});
  std::exit(sodium_init());
}

TEST(Sodium, IsStartedForTheFirstHash) {
  // This style runs the statement in a new process, where no other test has started libsodium.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(std::exit(sodium_init()), testing::ExitedWithCode(0), "");
  EXPECT_EXIT(writeHeaderAndExit(), testing::ExitedWithCode(1), "");
}

} // namespace
} // namespace ringsmith::test
