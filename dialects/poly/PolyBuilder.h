// Builds poly ops, whose domains are left open.

#pragma once

#include "dialects/poly/Poly.h"

#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace ringsmith::poly {

class PolyBuilder : public mlir::ImplicitLocOpBuilder {
public:
  /// If `reducing`, the ring is not X^N + 1, and each product is followed by a reduction.
  PolyBuilder(mlir::Location location, const mlir::OpBuilder &builder, bool reducing = false)
      : ImplicitLocOpBuilder(location, builder), reducing(reducing) {}

  RnsType rns(int64_t batch, llvm::ArrayRef<uint32_t> primes) {
    return RnsType::get(context, batch, primes, Domain::Any);
  }

  /// An op that changes only the primes. If they stay, so does the value.
  template <typename Op>
  mlir::Value to(mlir::Value input, llvm::ArrayRef<uint32_t> primes) {
    if (typeOf(input).getPrimes() == primes)
      return input;
    return Op::create(*this, rns(typeOf(input).getBatch(), primes), input);
  }

  /// Multiplies by the primes that `input` gains, and divides by those that it loses.
  mlir::Value rescale(mlir::Value input, llvm::ArrayRef<uint32_t> primes) {
    return to<ModDownOp>(to<RaiseOp>(input, unionOf(typeOf(input).getPrimes(), primes)), primes);
  }

  mlir::Value modUp(mlir::Value input, llvm::ArrayRef<int32_t> digitEnds,
                    llvm::ArrayRef<uint32_t> primes) {
    const int64_t batch = typeOf(input).getBatch() * std::ssize(digitEnds);
    return ModUpOp::create(*this, rns(batch, primes), input, digitEnds);
  }

  mlir::Value combine(RnsType type, mlir::ValueRange inputs, const rs::SparseMatrix &matrix) {
    return CombineOp::create(*this, type, inputs, matrix.rows, matrix.columns,
                             rs::getWeightsAttr(*this, matrix.weights));
  }

  mlir::Value dot(int64_t batch, mlir::Value lhs, mlir::Value rhs, const rs::Products &products,
                  uint64_t factor = 1) {
    const RnsType type = rns(batch, typeOf(lhs).getPrimes());
    const mlir::Value sums =
        DotOp::create(*this, type, lhs, rhs, products.rows, products.lhs, products.rhs, factor);
    return reducing ? ReduceOp::create(*this, type, sums) : sums;
  }

private:
  bool reducing;
};

} // namespace ringsmith::poly
