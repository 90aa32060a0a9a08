#include "runtime/client/Client.h"

#include "runtime/format/File.h"
#include "runtime/math/Security.h"
#include "test/runtime/format/Manifests.h"

#include <algorithm>
#include <numbers>
#include <numeric>
#include <ranges>

namespace ringsmith::test {
namespace {

using Kind = ValueType::Kind;

/// Fresh ciphertexts, as if a program had returned its input.
Document asResults(Document inputs, const Manifest &manifest) {
  inputs.header.kind = DocumentKind::Results;
  inputs.header.inputs.clear();
  inputs.header.outputs = manifest.outputs;
  return inputs;
}

std::vector<Manifest> everySpace() {
  std::vector<Manifest> manifests;
  for (const Transform transform : {Transform::Ntt, Transform::Dgt}) {
    const Ring ring{32, 0, transform, {}};
    for (const Kind kind : {Kind::Real, Kind::Complex, Kind::Integer, Kind::Bit})
      manifests.push_back(manifestFor(Ckks, ring, {0, 4}, {kind}, 37));
    for (const SchemeKind scheme : {Bgv, Ltv}) {
      manifests.push_back(manifestFor(scheme, ring, {0xFFFFFFFF00000001, 5}, {Kind::Integer}, 37));
      manifests.push_back(manifestFor(scheme, ring, {1UL << 62, 0}, {Kind::Modular, 1UL << 62}, 3));
      manifests.push_back(manifestFor(scheme, ring, {65537, 2}, {Kind::Modular, 6}, 9));
      manifests.push_back(manifestFor(scheme, ring, {256, 0, 8}, {Kind::Polynomial, 256, 8}, 3));
      manifests.push_back(manifestFor(scheme, ring, {256, 0, 8}, {Kind::Integer}, 3));
      for (const uint32_t m : {15, 17, 255, 771})
        manifests.push_back(manifestFor(
            scheme, {cyclotomicDegree(m), m, transform, {}},
            {2, static_cast<uint32_t>(std::countr_zero(cyclotomicSlots(m)))}, {Kind::Bit}, 37));
    }
  }
  for (Manifest &manifest : manifests) {
    if (manifest.parameters.ring.cyclotomic == 0)
      manifest.keys = {{5, wholeGadget}, {relinearizationKey, wholeGadget}, {63, wholeGadget}};
    if (manifest.parameters.plain.modulus > 2)
      manifest.inputs[0].level.scale.factor = manifest.outputs[0].level.scale.factor = 7;
    // LTV's noise has t as a factor twice.
    if (manifest.parameters.scheme == Ltv && manifest.parameters.plain.modulus > 1UL << 32) {
      manifest.parameters = {Ltv, manifest.parameters.ring, 0, manifest.parameters.plain};
      for (SwitchingKey &key : manifest.keys)
        key.gadget = {{0, 6}, {6, 6}, {6}};
      manifest.inputs[0].level.primes = manifest.outputs[0].level.primes = {0, 6};
      manifest.outputs[0].noiseBits = 150;
    } else if (manifest.parameters.scheme == Ltv) {
      manifest.outputs[0].noiseBits += 16;
    }
  }
  return manifests;
}

/// Each space as it is; in version 1; and with a window from prime 1 and its slot bits reversed.
std::vector<Manifest> everyForm() {
  std::vector<Manifest> manifests;
  for (Manifest manifest : everySpace()) {
    manifests.push_back(manifest);
    manifests.emplace_back(manifest).version1 = {manifest.keys[0].gadget.digitEnds, ""};
    if (manifest.outputs[0].noiseBits > 80)
      continue;
    for (Port *port : std::initializer_list<Port *>{&manifest.inputs[0], &manifest.outputs[0]}) {
      port->level.primes.first = 1;
      std::ranges::reverse(port->layout[0].bits);
      port->layout[0].bits.insert(port->layout[0].bits.begin(), Placement::none);
    }
    manifests.push_back(manifest);
  }
  return manifests;
}

Document throughAFile(const Document &document) {
  std::vector<std::byte> data;
  DocumentWriter writer(document.header, [&](std::span<const std::byte> bytes) {
    data.insert(data.end(), bytes.begin(), bytes.end());
  });
  writer.write(*document.chunks.front());
  writer.finish();
  ByteSource bytes(data);
  return DocumentReader(bytes).readAll();
}

TEST(Client, DecryptsWhatEitherKeyEncrypts) {
  for (const Manifest &manifest : everyForm()) {
    SCOPED_TRACE(writeManifest(manifest));
    const Client client(readManifest(writeManifest(manifest)), true, Target::Cpu);
    const KeySet keys = client.keygen();
    Array values = randomValues(manifest.inputs[0]);
    if (manifest.inputs[0].type.kind == Kind::Complex) {
      for (double &value : values.real) {
        values.imaginary.push_back(-0.6 * value);
        value *= 0.8;
      }
    }
    for (const Document *key : {&keys.publicKey, &keys.secret}) {
      const Document results =
          asResults(throughAFile(client.encrypt(throughAFile(*key), {values})), manifest);
      EXPECT_EQ(results.header.version1.has_value(), manifest.version1.has_value());
      const Array found = client.decrypt(throughAFile(keys.secret), results).outputs.front();
      EXPECT_EQ(found.integers, values.integers);
      ASSERT_EQ(found.real.size(), values.real.size());
      ASSERT_EQ(found.imaginary.size(), values.imaginary.size());
      for (size_t i = 0; i < found.real.size(); ++i)
        EXPECT_NEAR(found.real[i], values.real[i], 1e-10);
      for (size_t i = 0; i < found.imaginary.size(); ++i)
        EXPECT_NEAR(found.imaginary[i], values.imaginary[i], 1e-10);
    }
  }
}

TEST(Client, PairsRealsAlongAnyAxis) {
  const std::vector<Layout> layouts{
      {{}, {}, {}}, {{{2}}, {{0}}, {{1}}}, {{{Placement::none, 0}}, {}, {{2}}}, {{}, {{1, 0}}, {}}};
  for (const Layout &layout : layouts) {
    for (const uint32_t axis : {0, 1, 2}) {
      Manifest manifest = realManifest();
      Input &input = manifest.inputs[0];
      input.shape = {5, 4, 3};
      input.rangeShape = {1, 1, 1};
      input.anyRows = axis != 0;
      input.layout = layout;
      input.pairedAxis = axis;
      // The same ciphertexts, read as complex values.
      Output &output = manifest.outputs[0];
      static_cast<Port &>(output) = input;
      output.shape = input.packedShape();
      output.pairedAxis.reset();
      output.type.kind = Kind::Complex;
      output.boundBits = 8;

      const Shape shape = shapeWithRows(input, 7);
      Array values{shape, std::vector<double>(elementCount(shape)), {}, {}};
      std::iota(values.real.begin(), values.real.end(), 101 - elementCount(shape));
      const Client client(readManifest(writeManifest(manifest)), true, Target::Cpu);
      const KeySet keys = client.keygen();
      const Array found =
          client.decrypt(keys.secret, asResults(client.encrypt(keys.secret, {values}), manifest))
              .outputs.front();

      const int64_t stride = elementCount({shape.begin() + axis + 1, shape.end()});
      size_t slot = 0;
      for (int64_t at = 0; at < elementCount(shape); ++at) {
        const int64_t index = at / stride % shape[axis];
        if (index % 2 == 1)
          continue;
        EXPECT_NEAR(found.real.at(slot), values.real[at], 1e-10);
        EXPECT_NEAR(found.imaginary.at(slot++),
                    index + 1 < shape[axis] ? values.real[at + stride] : 0, 1e-10);
      }
      EXPECT_EQ(slot, found.real.size());
    }
  }
}

// Less P times its target on the digit's primes, a key's phase is the same error for every prime.
TEST(Client, SwitchingKeysHaveThePhasesThatTheManifestPromises) {
  for (const Manifest &manifest : everyForm()) {
    const Parameters &parameters = manifest.parameters;
    const std::vector<uint32_t> &primes = parameters.ring.primes;
    const Window all{0, 6};
    const KeySet keys = Client(manifest, true, Target::Cpu).keygen();
    for (size_t index = 0; index < manifest.keys.size(); ++index) {
      const auto &[galois, gadget, from, to] = manifest.keys[index];
      for (uint32_t digit = 0; digit < gadget.digitEnds.size(); ++digit) {
        const Workshop workshop(parameters.ring, Target::Cpu);
        Workspace workspace(workshop, {all, 8});
        SecretKey key(workspace, keys.secret, all);
        const Batch stored = workspace.allocate(parameters.parts(), all.positions());
        const Batch phase = workspace.allocate(1, all.positions());
        const Batch error = workspace.allocate(1, all.positions());
        workspace->load(stored, keys.evaluation.header, keys.evaluation.block(index), digit);
        key.open(phase, stored);

        Product target{key.polynomial(), key.polynomial(), std::vector<uint32_t>(6)};
        if (galois != relinearizationKey)
          target.b.reset(), target.galois = galois;
        const int64_t p = parameters.specialPrimes != 0 ? int64_t{primes[4]} * primes[5] : 1;
        for (const uint32_t i : gadget.digit(digit).positions())
          target.scale[i] = residue(-p, primes[i]);
        workspace->sum(error, {{phase}, target});
        workspace->inverse(error);
        const auto errors = workspace->centre(error, 1, 0, 1).reals;
        EXPECT_LE(std::ranges::max(errors), 21);
        EXPECT_GE(std::ranges::min(errors), -21);
        if (parameters.ring.degree >= 32)
          EXPECT_LT(std::ranges::min(errors), std::ranges::max(errors));
      }
    }
  }
}

TEST(Client, StoresOnlyTheCoefficientsUnderACyclotomicPolynomial) {
  const Manifest manifest = manifestFor(Bgv, {16, 17, {}, {}}, {2, 1}, {Kind::Bit}, 1);
  EXPECT_EQ(generateKeys(manifest, {manifest.parameters.ring, Target::Cpu})
                .publicKey.block(0)
                .words()
                .size(),
            4U * 16);
  EXPECT_EQ(generateKeys(asVersion1(manifest), {manifest.parameters.ring, Target::Cpu})
                .publicKey.block(0)
                .words()
                .size(),
            4U * 32);
}

TEST(Client, NoticesDamagedFloodingInAManifestOfVersion1) {
  Manifest manifest = asVersion1(realManifest());
  const Client client(manifest, true, Target::Cpu);
  const KeySet keys = client.keygen();
  const Document results =
      asResults(client.encrypt(keys.secret, {randomValues(manifest.inputs[0])}), manifest);
  manifest.outputs[0].flooding = 1;
  EXPECT_TRUE(fails(Error::Kind::Format, "damaged",
                    [&] { Client(manifest, true, Target::Cpu).decrypt(keys.secret, results); }));
}

TEST(Client, SecretsStayUnderThePeakThatNoiseBoundsAssume) {
  for (const Ring &ring : {Ring{128, 0, {}, {}}, Ring{128, 255, {}, {}}}) {
    const Client client(manifestFor(Bfv, ring, {2, 0}, {Kind::Bit}, 1), true, Target::Cpu);
    const uint32_t order = ring.cyclotomic != 0 ? 255 : 256;
    for (int trial = 0; trial < 30; ++trial) {
      const Document key = client.keygen().secret;
      std::vector<int64_t> secret;
      for (const uint32_t word : key.block(0).words())
        secret.push_back(int64_t{word} - 1);
      double peak = 0;
      for (uint32_t j = 1; j < order; ++j) {
        std::complex<double> value;
        for (const int64_t coefficient : secret | std::views::reverse)
          value = value * std::polar(1.0, 2 * std::numbers::pi * j / order) + double(coefficient);
        peak = std::max(peak, std::gcd(j, order) == 1 ? std::norm(value) : 0);
      }
      EXPECT_NEAR(peakSquared(ring, secret), peak, 1e-6);
      EXPECT_LE(peak, secretPeakSquared(128));
    }
  }
}

// A slot of v * e + e0 + e1 * s has the variance N * (2 * N * 2/3 + 1) * 10.5, half of it real.
TEST(Client, FreshNoiseHasThePredictedVariance) {
  constexpr double degree = 8192;
  const Manifest manifest = realManifest(4096, 8192);
  const Client client(manifest, true, Target::Cpu);
  const KeySet keys = client.keygen();
  const Array zeros{{4096}, std::vector<double>(4096), {}, {}};
  for (const auto &[key, terms] : {std::pair(&keys.publicKey, 2 * degree * ternaryVariance + 1),
                                   std::pair(&keys.secret, 1.0)}) {
    const Document results = asResults(client.encrypt(*key, {zeros}), manifest);
    const Array found = client.decrypt(keys.secret, results).outputs.front();
    double squares = 0;
    for (const double value : found.real)
      squares += value * value * 0x1p100;
    EXPECT_NEAR(squares / 4096 / (degree * terms * errorVariance / 2), 1, 0.25);
  }
}

TEST(Client, RefusesResultsThatWereNotPredicted) {
  for (Manifest manifest : {realManifest(), integerManifest()}) {
    manifest.inputs[0].level.scale.real = manifest.outputs[0].level.scale.real = 0x1p30;
    manifest.outputs[0].noiseBits = manifest.parameters.plain.exact() ? 40 : -10;
    const Client client(manifest, true, Target::Cpu);
    const KeySet keys = client.keygen();
    const Array values = manifest.parameters.plain.exact() ? Array{{5}, {}, {}, {0, 0, 0, -65, 0}}
                                                           : Array{{5}, {0, 0, 0, -65, 0}, {}, {}};
    const Document results = asResults(client.encrypt(keys.publicKey, {values}), manifest);
    const auto decrypt = [&] { Client(manifest, true, Target::Cpu).decrypt(keys.secret, results); };
    const double noiseBits = client.decrypt(keys.secret, results).noiseBits.front();
    manifest.outputs[0].boundBits = 6;
    EXPECT_TRUE(fails(Error::Kind::Decryption, "outside its proved range", decrypt));
    manifest.outputs[0].boundBits = 7;
    manifest.outputs[0].noiseBits = static_cast<int32_t>(std::ceil(noiseBits));
    decrypt();
    manifest.outputs[0].noiseBits -= 2;
    EXPECT_TRUE(fails(Error::Kind::Decryption, "more noise than predicted", decrypt));
  }
}

} // namespace
} // namespace ringsmith::test
