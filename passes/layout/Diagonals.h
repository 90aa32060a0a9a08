// Sorts the terms of a linear op into diagonals. LinearLowering.cpp has an example.

#pragma once

#include "dialects/rlwe/Steps.h"
#include "passes/layout/BabySteps.h"
#include "passes/layout/Bundles.h"
#include "passes/layout/Side.h"
#include "passes/layout/Terms.h"

namespace ringsmith::layout {

/// How a group's folded bits are summed away.
struct Folding {
  /// Those that rotations add up.
  uint32_t summed;
  /// Those along which terms move to the first slot instead.
  uint32_t skipped = 0;
  /// A weight that all terms share, and that the fold's mask takes over.
  std::optional<fhe::Scalar> factor = {};
};

/// The terms between the same two ciphertexts that have the same move.
struct Diagonal : Move {
  /// Its first weight, and whether all are that.
  fhe::Scalar weight;
  bool isUniform = true;
  double largest = 0;
  /// Its number among its operand's plaintexts, if it needs one; and whether it is the first with
  /// that.
  int32_t pattern = rlwe::TransformTerm::scalar;
  bool isFirst = false;
};

/// The number of each term's diagonal, or `none` until it has one.
class DiagonalNumbers {
public:
  static constexpr uint32_t none = UINT32_MAX;

  /// A table with an entry for every possible diagonal is much faster than hashing, for a matrix
  /// with more terms than that.
  DiagonalNumbers(const Side &result, llvm::ArrayRef<Side> operands, uint32_t moves, int64_t terms)
      : ins(operands[0].packing.ciphertexts()), moves(moves) {
    if (const int64_t pairs = result.packing.ciphertexts() * ins;
        operands.size() == 1 && pairs <= terms / moves)
      table.resize(pairs * moves, none);
  }

  uint32_t &operator[](const Located &term) {
    if (!table.empty())
      return table[(term.out * ins + term.in) * moves + term.move];
    return hashed
        .try_emplace({uint64_t{term.operand} << 32 | term.move,
                      static_cast<uint64_t>(term.out) << 32 | term.in},
                     none)
        .first->second;
  }

private:
  int64_t ins, moves;
  std::vector<uint32_t> table;
  llvm::DenseMap<std::pair<uint64_t, uint64_t>, uint32_t> hashed;
};

/// The terms whose operands have the same folded bits.
struct Group {
  Group(uint32_t folded, Folding folding, DiagonalNumbers numbers)
      : folded(folded), folding(folding), numbers(std::move(numbers)) {}

  uint32_t folded;
  Folding folding;
  DiagonalNumbers numbers;
  std::vector<Diagonal> diagonals;
  /// The number of each term's, or of each pair's of `bundles`. A dense matrix has none.
  std::vector<uint32_t> ofTerms;
  /// Those of a stencil.
  Bundles bundles;
  Split split;
  /// By operand: the most that the weights of an element add up to, in each ciphertext of the
  /// result.
  llvm::DenseMap<std::pair<uint32_t, int32_t>, double> rowSums;
  bool isComplex = false;
};

/// A linear op between the layouts of its operands and that of its result.
class LocatedMap {
public:
  LocatedMap(mlir::Operation *op, rs::RingAttr ring);

  /// The diagonals of the operands whose `folded` bits are these, under the cheapest folding.
  Group chooseGroup(uint32_t folded);

  /// Whether one real scalar does for the diagonal, in every slot over the bits `varying`. Padding
  /// that does not move is zero already, and needs no mask.
  bool isScalar(const Diagonal &diagonal, uint32_t varying) const;

  /// Calls `visit` with each term of a group.
  template <typename Visit>
  void forEachTerm(const Group &group, const Visit &visit) {
    terms.forEach(
        [&](int64_t row, int64_t column, fhe::Scalar weight) __attribute__((always_inline)) {
          const auto operand =
              static_cast<uint32_t>(operands.size() == 1 ? 0 : terms.view.operandOf(column));
          if ((operands[operand].mask & ~result.mask) == group.folded)
            visit(locate(group.folding, operand, row, column, weight));
        });
  }

  Terms terms;
  Side result;
  std::vector<Side> operands;
  /// All slot bits of the result.
  uint32_t kept;

private:
  /// How many terms, or weights and places, are located one by one.
  int64_t countEntries() { return terms.stencil ? terms.stencil->countEntries() : terms.size(); }

  /// The slot bits that a move of `operand` must get right.
  uint32_t usedBy(uint32_t operand) const { return operands[operand].mask | (kept & ~result.mask); }

  /// What runs for each term is inlined, since a call that passes long doubles is slow.
  __attribute__((always_inline)) Located locate(const Folding &folding, uint32_t operand,
                                                int64_t row, int64_t column,
                                                fhe::Scalar weight) const {
    const Place to = result.locate(row),
                from = operands[operand].locate(column - terms.view.operands[operand].offset);
    // A term keeps its place along the summed bits. Over the bits that the operand lacks, it has
    // a copy just where the result needs one.
    const uint32_t target = to.slot | (from.slot & folding.summed);
    const uint32_t source = from.slot | (target & ~operands[operand].mask);
    return {operand,
            row,
            to.ciphertext,
            from.ciphertext,
            target,
            slots.between(source, target, usedBy(operand)),
            folding.factor ? 1 : weight};
  }

  /// Counts `count` terms, of which `first` is one, into their diagonal.
  void addToDiagonal(Group &group, const Located &first, int64_t count, bool isUniform,
                     double largest) const;
  Group findDiagonals(uint32_t folded, const Folding &folding);
  void addBundles(Group &group, const fhe::Stencil &stencil) const;
  void addTerms(Group &group);

  rs::RingAttr ring;
  Slots slots;
};

} // namespace ringsmith::layout
