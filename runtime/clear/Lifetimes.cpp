#include "runtime/clear/Lifetimes.h"

#include "runtime/math/Error.h"

#include <numeric>

namespace ringsmith::clear {

std::vector<std::vector<size_t>> dyingAfter(const Code &code) {
  const size_t count = code.instructions.size();
  std::vector<size_t> lastUse(count);
  std::iota(lastUse.begin(), lastUse.end(), 0);
  for (size_t i = 0; i < count; ++i) {
    const Instruction &step = code.instructions[i];
    for (const int64_t operand : step.operands)
      lastUse[operand] = i;
    if (step.kind != Instruction::Kind::Repeat)
      continue;
    if (step.lists.size() != 1 || step.lists[0].size() != 2 || Repeat(step).count < 1 ||
        step.operands.empty() || Repeat(step).body > i)
      throw Error(Error::Kind::Format, "the program's plan has an invalid loop; compile it again");
    // The next round reads again whatever the body takes from outside.
    const size_t body = Repeat(step).body;
    for (size_t inner = body; inner < i; ++inner)
      for (const size_t operand : code.instructions[inner].operands)
        if (operand < body)
          lastUse[operand] = i;
  }

  for (const int64_t result : code.results)
    lastUse[result] = count;
  std::vector<std::vector<size_t>> dying(count);
  for (size_t i = 0; i < count; ++i)
    if (lastUse[i] < count)
      dying[lastUse[i]].push_back(i);
  return dying;
}

} // namespace ringsmith::clear
