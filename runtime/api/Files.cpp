// Atomic files for Python, which writes to their descriptors itself.

#include "runtime/api/Objects.h"
#include "runtime/format/Bytes.h"

namespace ringsmith::api {

RINGSMITH_API int ringsmith_draft(const char *path, int64_t executable, Object **file) {
  return guard([&] { *file = new Handle<AtomicFile>(path, /*secret=*/false, executable != 0); });
}

RINGSMITH_API int ringsmith_draft_descriptor(const Handle<AtomicFile> *file, int64_t *descriptor) {
  return guard([&] { *descriptor = file->value.fileDescriptor(); });
}

RINGSMITH_API int ringsmith_draft_commit(Handle<AtomicFile> *file) {
  return guard([&] { file->value.commit(); });
}

} // namespace ringsmith::api
