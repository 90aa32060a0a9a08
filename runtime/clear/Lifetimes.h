// When the interpreter may free each value.

#pragma once

#include "runtime/clear/Instruction.h"

namespace ringsmith::clear {

/// What a `Repeat` instruction says of its loop, in the numbers of instructions.
struct Repeat {
  explicit Repeat(const Instruction &step)
      : count(step.lists[0][0]), firstState(step.lists[0][1]),
        body(firstState + step.operands.size()) {}

  int64_t count;
  size_t firstState, body;
};

/// For each instruction, the values that nothing needs once it is done. A `Repeat` is done after
/// its last round.
std::vector<std::vector<size_t>> dyingAfter(const Code &code);

} // namespace ringsmith::clear
