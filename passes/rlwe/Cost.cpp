#include "passes/rlwe/Cost.h"

#include "dialects/fhe/Fhe.h"

#include "llvm/ADT/TypeSwitch.h"

#include <set>

using namespace mlir;

namespace ringsmith::rlwe {
namespace {

/// Seconds for each word of a row, from `benchmarks/`. An access is a row that a sum reads or
/// writes, about half of which a neighbouring job has left in the cache.
constexpr double nttTime = 3.8e-12, dgtTime = 4.1e-12, accessTime = 1e-12, convertTime = 1.9e-12;
constexpr double launchTime = 3.5e-6;
/// Seconds for each byte, from the host's ordinary memory.
constexpr double transferTime = 1e-10;
constexpr double evaluationsPerKey = 8;

/// Counts the work of kernels, in rows.
class Work {
public:
  explicit Work(const Ring &ring) : ring(ring) {}

  void launch(int count) { launches += count; }
  void transform(double rows) { transforms += rows; }
  void sum(double terms, double rows) { accesses += terms + rows; }
  /// Rows to coefficients, to other primes, and back.
  void convert(double polynomials, double from, double to) {
    transform(polynomials * (from + to));
    converted += polynomials * (from + to);
  }
  /// Under Phi_m, a product goes back to coefficients to be reduced, which costs as much again.
  void multiply(double terms, double rows) {
    sum(2 * terms, rows);
    transform(ring.cyclotomic != 0 ? 2 * rows : 0);
  }

  double seconds() const {
    const double transformTime = ring.transform == Transform::Dgt ? dgtTime : nttTime;
    return launches * launchTime +
           ring.length() *
               (transforms * transformTime + accesses * accessTime + converted * convertTime);
  }

private:
  const Ring &ring;
  double transforms = 0, accesses = 0, converted = 0, launches = 0;
};

template <typename Range>
double count(const Range &range) {
  return static_cast<double>(range.size());
}

} // namespace

Transform fasterTransform() { return dgtTime < nttTime ? Transform::Dgt : Transform::Ntt; }

double secondsFor(Operation *op, const Scheme &scheme) {
  const Setting &setting = scheme.setting;
  const CiphertextType type = typeOf(op->getResult(0));
  const auto batch = static_cast<double>(type.getBatch());
  const auto parts = static_cast<double>(scheme.parts(type.getDegree()));
  const double primes = setting.levels[type.getLevel()].primes;

  Work work(setting.ring);
  const auto switchKeys = [&](double sources, double switches, double sums) {
    const double digits = count(setting.digitsAt(type.getLevel()));
    const double extended = primes + setting.specialPrimes;
    work.convert(sources * digits, primes / digits, extended - primes / digits);
    work.multiply(switches * digits * parts * extended, sums * parts * extended);
    work.convert(sums * parts, setting.specialPrimes, primes);
    work.launch(7);
  };
  llvm::TypeSwitch<Operation *>(op)
      .Case([&](CombineOp sum) {
        // Copies are free, and a dense matrix reads its operands once.
        const double terms = count(sum.getRows());
        if (terms > batch)
          work.sum((batch + terms / 8) * parts * primes, batch * parts * primes);
      })
      .Case([&](AddPlainOp) { work.sum(batch * primes, 0); })
      .Case([&](DotOp dot) {
        const auto extra = static_cast<double>(isProduct(op) ? scheme.auxiliaryPrimes(dot) : 0);
        const auto each = static_cast<double>(scheme.parts(1));
        work.multiply(count(dot.getRows()) * each * (isProduct(op) ? each : 1) * (primes + extra),
                      batch * parts * (primes + extra));
        work.launch(1);
        if (extra == 0)
          return;
        const auto factors = static_cast<double>(batchOf(dot.getLhs()) + batchOf(dot.getRhs()));
        work.convert(factors * each + batch * parts, primes, extra);
        work.convert(batch * parts, extra, 0);
        work.launch(6);
      })
      .Case([&](RotateOp rotate) {
        DenseSet<int32_t> sources, sums;
        double switches = 0;
        for (auto [row, column, galois] :
             llvm::zip(rotate.getRows(), rotate.getColumns(), rotate.getGalois()))
          if (galois != 1) {
            sources.insert(column);
            sums.insert(row);
            ++switches;
          }
        switchKeys(count(sources), switches, count(sums));
      })
      .Case([&](RelinearizeOp) { switchKeys(batch, batch, batch); })
      .Case([&](RescaleOp rescale) {
        const double lost = setting.levels[typeOf(rescale.getInput()).getLevel()].primes - primes;
        if (lost == 0 ||
            isa_and_present<RelinearizeOp, RotateOp>(rescale.getInput().getDefiningOp()))
          return;
        work.convert(batch * parts, lost, primes);
        work.launch(4);
      });
  return work.seconds();
}

std::vector<uint32_t> keysOf(func::FuncOp circuit) {
  std::set<uint32_t> keys;
  if (!circuit.getOps<RelinearizeOp>().empty())
    keys.insert(relinearizationKey);
  for (RotateOp op : circuit.getOps<RotateOp>())
    keys.insert(op.getGalois().begin(), op.getGalois().end());
  keys.erase(1);
  return {keys.begin(), keys.end()};
}

static int64_t rowBytes(const Scheme &scheme) {
  return int64_t{scheme.setting.ring.length()} * int64_t{sizeof(uint32_t)};
}

int64_t bytesOf(CiphertextType type, const Scheme &scheme) {
  return type.getBatch() * scheme.parts(type.getDegree()) *
         scheme.setting.levels[type.getLevel()].primes * rowBytes(scheme);
}

int64_t keyBytesOf(func::FuncOp circuit, const Scheme &scheme) {
  return std::ssize(keysOf(circuit)) * std::ssize(scheme.setting.digitEnds) * scheme.parts(1) *
         std::ssize(scheme.setting.ring.primes) * rowBytes(scheme);
}

double costOf(func::FuncOp circuit, const Scheme &scheme) {
  double seconds = 0;
  int64_t moved = 0;
  int64_t kept = keyBytesOf(circuit, scheme);
  for (Operation &op : circuit.front()) {
    if (!givesCiphertext(&op))
      continue;
    seconds += secondsFor(&op, scheme);
    auto plain = op.getNumOperands() == 2 ? op.getOperand(1).getDefiningOp<EncodeOp>() : nullptr;
    if (!plain)
      continue;
    // What is not a constant comes from a public input, and is encoded for each evaluation.
    int64_t &bytes = plain.getInput().getDefiningOp<fhe::ConstantOp>() ? kept : moved;
    bytes += batchOf(plain) * rowBytes(scheme) *
             scheme.setting.levels[typeOf(op.getResult(0)).getLevel()].primes;
  }
  for (const Type type :
       llvm::concat<const Type>(circuit.getArgumentTypes(), circuit.getResultTypes()))
    if (auto ciphertexts = dyn_cast<CiphertextType>(type))
      moved += bytesOf(ciphertexts, scheme);
  return seconds + transferTime *
                       (static_cast<double>(moved) + static_cast<double>(kept) / evaluationsPerKey);
}

} // namespace ringsmith::rlwe
