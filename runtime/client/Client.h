// Key generation, encryption and decryption, from a manifest alone.

#pragma once

#include "runtime/client/Decryptor.h"
#include "runtime/client/Encryptor.h"
#include "runtime/client/KeyGeneration.h"

namespace ringsmith {

/// It keeps no secret, and any number of threads may share it.
class Client {
public:
  /// Refuses a manifest without security unless `insecure` is set.
  Client(Manifest manifest, bool insecure, std::optional<Target> target);

  KeySet keygen() const { return generateKeys(manifest, workshop); }

  /// `arrays` has a declared array for each input of the manifest, or none to leave it out. The
  /// caller has checked their shapes and ranges.
  Document encrypt(const Document &key, std::vector<std::optional<Array>> arrays) const;

  Decryptor::Result decrypt(const Document &key, const Document &results) const;

  const Manifest manifest;
  const Encoder encoder;
  const Workshop workshop;
};

/// Throws `KeyMismatch` unless the document is of this kind.
void requireKind(const Header &header, DocumentKind kind);

} // namespace ringsmith
