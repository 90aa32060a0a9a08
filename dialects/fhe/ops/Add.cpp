// fhe.add and fhe.sub.

#include "dialects/fhe/ops/Common.h"

using namespace mlir;

namespace ringsmith::fhe {

static std::vector<Piece> signedPieces(Operation *op, Scalar sign) {
  const Value result = op->getResult(0);
  const auto piece = [&](Value operand, Scalar weight) {
    return Piece{operand, LinearMap::scaling(shapeOf(operand), shapeOf(result),
                                             {arithmeticOf(result).reduce(weight)})};
  };
  return {piece(op->getOperand(0), 1), piece(op->getOperand(1), sign)};
}

LogicalResult AddOp::verify() { return verifyBinary(*this); }
LogicalResult SubOp::verify() { return verifyBinary(*this); }

std::vector<Piece> AddOp::getPieces() { return signedPieces(*this, 1); }
std::vector<Piece> SubOp::getPieces() { return signedPieces(*this, -1); }

void AddOp::describeInClear(clear::Instruction &instruction) {
  instruction.kind = clear::Instruction::Kind::Add;
}

} // namespace ringsmith::fhe
