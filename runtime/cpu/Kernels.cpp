#include "runtime/cpu/Kernels.h"

#include "runtime/cpu/Dot.h"
#include "runtime/cpu/Matrix.h"
#include "runtime/cpu/Reduce.h"
#include "runtime/cpu/Transform.h"

namespace ringsmith::cpu {
namespace {

// A kernel is inlined whole into each of these, and so compiled once for each instruction set.
template <TaskRunner Run>
void runPortable(const Task &task) {
  Run(task);
}

#ifdef __x86_64__
template <TaskRunner Run>
[[gnu::target("avx2")]] void runAvx2(const Task &task) {
  Run(task);
}

template <TaskRunner Run>
[[gnu::target("avx512f,avx512vl,avx512bw")]] void runAvx512(const Task &task) {
  Run(task);
}
#endif

template <TaskRunner Vector, TaskRunner Scalar>
TaskRunner choose(bool isLong, [[maybe_unused]] InstructionSet instructions) {
  if (!isLong)
    return runPortable<Scalar>;
#ifdef __x86_64__
  if (instructions == InstructionSet::Avx512)
    return runAvx512<Vector>;
  if (instructions == InstructionSet::Avx2)
    return runAvx2<Vector>;
#endif
  return runPortable<Vector>;
}

} // namespace

InstructionSet bestInstructionSet() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw"))
    return InstructionSet::Avx512;
  if (__builtin_cpu_supports("avx2"))
    return InstructionSet::Avx2;
#endif
  return InstructionSet::Portable;
}

TaskRunner runnerFor(Kernel kernel, const Context &context, InstructionSet instructions) {
  constexpr Direction forward = Direction::Forward;
  constexpr Direction inverse = Direction::Inverse;
  const bool isDgt = context.transform == Transform::Dgt;
  const bool hasBlocks = context.length() >= (isDgt ? 2 : 1) * blockWords;
  const bool hasLanes = context.length() >= 2 * widthOf<Lanes>;
  switch (kernel) {
  case Kernel::Forward:
    return choose<transform<forward, Lanes>, transform<forward, uint32_t>>(hasBlocks, instructions);
  case Kernel::Inverse:
    return choose<transform<inverse, Lanes>, transform<inverse, uint32_t>>(hasBlocks, instructions);
  case Kernel::Dot:
    return isDgt ? choose<dot<2, Lanes>, dot<2, uint32_t>>(hasLanes, instructions)
                 : choose<dot<1, Lanes>, dot<1, uint32_t>>(hasLanes, instructions);
  case Kernel::Combine:
  case Kernel::Convert:
    return choose<multiplyMatrix<Lanes>, multiplyMatrix<uint32_t>>(hasLanes, instructions);
  case Kernel::Reduce:
    return choose<reduceRow<Lanes>, reduceRow<uint32_t>>(hasLanes, instructions);
  case Kernel::Call:
  case Kernel::Return:
    break;
  }
  return nullptr;
}

} // namespace ringsmith::cpu
