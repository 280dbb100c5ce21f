#include "backends/cpu/math.h"

#include <limits>
#include <numbers>

#include <fmt/core.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>

namespace taper::cpu {
namespace {

// Minimax polynomials, lowest degree first. Each comment gives the function and its interval.

// (e^r - 1 - r) / r^2, |r| <= ln(2) / 2.
constexpr std::array exp_float = {0.49999994, 0.166665211, 0.041668389, 0.0083687352,
                                  0.00138145604};
constexpr std::array exp_double = {
    0.5000000000000011,     0.16666666666666413,    0.041666666666529906,   0.008333333333494758,
    0.0013888888943707836,  0.00019841269506160522, 2.4801493008702342e-05, 2.7557586550751128e-06,
    2.7630283666415093e-07, 2.5000067009368555e-08};

// 2^r, |r| <= 1/2.
constexpr std::array exp2_float = {1.0,          0.693147004,   0.240222424,
                                   0.0555073358, 0.00967151299, 0.00132647273};

// (log(1 + f) - f) / f^2, sqrt(1/2) <= 1 + f <= sqrt(2).
constexpr std::array log_float = {-0.499999911, 0.333339512, -0.250017554, 0.199620709,
                                  -0.16570498,  0.149179861, -0.143076077, 0.0873491913};
// (2 atanh(s) / s - 2) / s^2 in s^2, where s = f / (2 + f).
constexpr std::array log_double = {0.6666666666666734,  0.39999999999414354, 0.28571428742466903,
                                   0.22222198564388218, 0.18183564815842784, 0.15314037226543867,
                                   0.1479609069191703};

// (tanh(x) / x - 1) / x^2 in x^2, x <= 0.625.
constexpr std::array tanh_float = {-0.333332837, 0.133314908, -0.0537433848, 0.0206502005,
                                   -0.00571659161};

// erf(x) / x - 1 in x^2, x <= 1.
constexpr std::array erf_float = {0.128379121,   -0.37612325,  0.112801798,
                                  -0.0267113112, 0.0049175513, -0.000563142239};
constexpr std::array erf_double = {
    0.12837916709551256,     -0.3761263890318352,     0.11283791670944181,
    -0.026866170643111125,   0.0052239776061168254,   -0.0008548325929264688,
    0.00012055293575904612,  -1.4924712288637267e-05, 1.6447131452508508e-06,
    -1.6206313093175136e-07, 1.3710978286556223e-08,  -7.779465628450743e-10};

// log2(erfc(x)) in x - 1, 1 <= x <= 4.
constexpr std::array erfc_float = {-2.66841674,   -3.80721354,  -1.21650982,
                                   -0.0592148378, 0.0130503532, -0.00166956231};
// erfc(x) e^(x^2) in 1 / (x + 2) - 1/4, 1 <= x <= 6.
constexpr std::array erfc_double = {0.2553956763105071,  1.7087433896557715, 3.866531107856604,
                                    5.054629186361539,   0.9556204809741841, -7.165403693807836,
                                    -3.4698655356698804, 16.08999896485512,  2.8208766042517657,
                                    -45.63446627136398,  34.33934845372302,  50.02472573202818};

// (sin(r) / r - 1) / r^2 in r^2, |r| <= 0.79.
constexpr std::array sin_float = {-0.16666664, 0.008332735, -0.00019584932};
constexpr std::array sin_double = {-0.16666666666666666,    0.008333333333330806,
                                   -0.00019841269836543094, 2.755731599143529e-06,
                                   -2.505110882200661e-08,  1.5916480269048027e-10};
// (cos(r) - 1) / r^2 in r^2, likewise.
constexpr std::array cos_float = {-0.5, 0.04166665, -0.0013887559, 2.4459843e-05};
constexpr std::array cos_double = {-0.5,
                                   0.04166666666666663,
                                   -0.0013888888888880287,
                                   2.4801587293316418e-05,
                                   -2.7557315436140146e-07,
                                   2.0875866221528716e-09,
                                   -1.1366796315958257e-11};

// pi / 2 in three pieces. All are positive, so that taking none of them from -0 leaves -0.
constexpr std::array half_pi_float = {0x1.921fb4p+0, 0x1.4442dp-24, 0x1.846988p-48};
constexpr std::array half_pi_double = {0x1.921fb54442d18p+0, 0x1.1a62633145c06p-54,
                                       0x1.c1cd129024e08p-107};

using Real = llvm::Value*;

class MathEmitter {
 public:
  MathEmitter(llvm::IRBuilder<>& builder, const Target& target, llvm::Type* type)
      : builder_(builder),
        target_(target),
        type_(type),
        bits_type_(type->getWithNewType(builder.getIntNTy(type->getScalarSizeInBits()))),
        is_double_(type->getScalarType()->isDoubleTy()),
        fraction_bits_(is_double_ ? 52 : 23) {}

  // e^x = 2^n e^r, where r = x - n ln(2) is small.
  Real exp(Real x) {
    Real underflows = less(x, number(is_double_ ? -746 : -104));
    x = select(underflows, number(0), at_most(x, is_double_ ? 710 : 89));
    Real shifted = fma(x, number(std::numbers::log2e), exponent_shift());
    Real n = sub(shifted, exponent_shift());
    Real r = fma(n, number(-ln2_low()), fma(n, number(-ln2_high()), x));
    Real tail = is_double_ ? polynomial(r, exp_double) : polynomial(r, exp_float);
    Real power = fma(fma(tail, r, number(1)), r, number(1));
    return select(underflows, number(0),
                  target_.vector_bits == 512 ? scale(power, n) : scale_in_halves(power, shifted));
  }

  // log(x) = n ln(2) + log(1 + f), where 1 + f = x / 2^n is near 1.
  Real log(Real x) {
    Real is_tiny = less(x, number(is_double_ ? 0x1p-1022 : 0x1p-126));
    llvm::Value* bits = to_bits(select(is_tiny, mul(x, number(0x1p54)), x));
    llvm::Value* exponent = builder_.CreateAShr(
        builder_.CreateSub(bits, to_bits(number(std::numbers::sqrt2 / 2))), fraction_bits_);
    Real f = sub(from_bits(builder_.CreateSub(bits, builder_.CreateShl(exponent, fraction_bits_))),
                 number(1));
    Real n = builder_.CreateSIToFP(
        builder_.CreateTrunc(exponent, bits_type_->getWithNewBitWidth(32)), type_);
    n = select(is_tiny, sub(n, number(54)), n);

    Real near_one = nullptr;
    if (is_double_) {
      Real s = builder_.CreateFDiv(f, add(f, number(2)));
      Real square = mul(s, s);
      near_one = fma(s, fma(square, polynomial(square, log_double), builder_.CreateFNeg(f)), f);
    } else {
      near_one = fma(mul(f, f), polynomial(f, log_float), f);
    }
    Real result = fma(n, number(ln2_high()), fma(n, number(ln2_low()), near_one));

    constexpr double infinity = std::numeric_limits<double>::infinity();
    Real not_positive =
        select(less(x, number(0)), llvm::ConstantFP::getNaN(type_), number(-infinity));
    result = select(less(number(0), x), result, not_positive);
    return select(less(x, number(infinity)), result, x);
  }

  // For floats only.
  Real tanh(Real x) {
    Real size = magnitude(x);
    Real square = mul(x, x);
    Real small = fma(mul(size, square), polynomial(square, tanh_float), size);
    Real growth = bounded_exp2(mul(at_most(size, 10), number(2 * std::numbers::log2e)));
    Real large = sub(number(1), builder_.CreateFDiv(number(2), add(growth, number(1))));
    return builder_.CreateCopySign(select(less(number(0.625), size), large, small), x);
  }

  Real erf(Real x) {
    Real size = at_most(magnitude(x), is_double_ ? 6 : 4);
    Real square = mul(size, size);
    Real small = fma(
        size, is_double_ ? polynomial(square, erf_double) : polynomial(square, erf_float), size);

    Real complement = nullptr;
    if (is_double_) {
      Real t = sub(builder_.CreateFDiv(number(1), add(size, number(2))), number(0.25));
      complement = mul(exp(builder_.CreateFNeg(square)), polynomial(t, erfc_double));
    } else {
      complement = bounded_exp2(polynomial(sub(size, number(1)), erfc_float));
    }
    return builder_.CreateCopySign(select(less(number(1), size), sub(number(1), complement), small),
                                   x);
  }

  // x = n pi / 2 + r, where r is small. Then n says which of sin(r) and cos(r) it is, and its sign.
  Real sin_or_cos(Opcode opcode, Real x) {
    Real rounder = number(is_double_ ? 0x1.8p52 : 0x1.8p23);
    Real shifted = fma(x, number(2 * std::numbers::inv_pi), rounder);
    Real n = sub(shifted, rounder);
    Real r = x;
    for (const double piece : is_double_ ? half_pi_double : half_pi_float) {
      r = fma(n, number(-piece), r);
    }

    Real square = mul(r, r);
    const auto series = [&](llvm::ArrayRef<double> for_double, llvm::ArrayRef<double> for_float) {
      return fma(square, polynomial(square, is_double_ ? for_double : for_float), number(1));
    };
    Real sine = mul(r, series(sin_double, sin_float));
    Real cosine = series(cos_double, cos_float);

    llvm::Value* quadrant = builder_.CreateAdd(
        to_bits(shifted), llvm::ConstantInt::get(bits_type_, opcode == Opcode::Cos ? 1 : 0));
    const unsigned top = type_->getScalarSizeInBits() - 1;
    llvm::Value* is_odd = builder_.CreateIsNeg(builder_.CreateShl(quadrant, top));
    llvm::Value* sign = builder_.CreateShl(builder_.CreateLShr(quadrant, 1), top);
    Real result = from_bits(builder_.CreateXor(to_bits(select(is_odd, cosine, sine)), sign));
    return sleef_where(less(number(is_double_ ? 0x1p30 : 0x1p16), magnitude(x)), opcode, x, result);
  }

  // What the rounding of 1 + x loses comes back through the slope of the logarithm. SLEEF's own is
  // slower, and overflows early.
  Real log1p(Real x) {
    Real sum = add(x, number(1));
    Real kept = sub(sum, number(1));
    Real mend = builder_.CreateFDiv(sub(x, kept), sum);
    Real result = add(emit_math(builder_, target_, Opcode::Log, sum),
                      select(less(magnitude(mend), number(1)), mend, number(0)));
    return builder_.CreateCopySign(result, x);
  }

  Real call_sleef(Opcode opcode, llvm::ArrayRef<Real> operands) {
    const char* suffix =
        target_.vector_bits == 512 ? "avx512f" : (target_.vector_bits == 256 ? "avx2" : "");
    const std::string name =
        fmt::format("Sleef_{}{}{}_u{}{}", primitive_of(opcode).name(), is_double_ ? 'd' : 'f',
                    native_lanes(), opcode == Opcode::Erfc ? 15 : 10, suffix);
    return in_native_vectors(operands, [&](llvm::ArrayRef<Real> pieces) {
      llvm::Type* native = pieces[0]->getType();
      auto* type = llvm::FunctionType::get(
          native, llvm::SmallVector<llvm::Type*>(pieces.size(), native), false);
      llvm::CallInst* call = builder_.CreateCall(
          builder_.GetInsertBlock()->getModule()->getOrInsertFunction(name, type), pieces);
      call->setDoesNotAccessMemory();
      return call;
    });
  }

 private:
  Real number(double value) { return llvm::ConstantFP::get(type_, value); }
  Real add(Real x, Real y) { return builder_.CreateFAdd(x, y); }
  Real sub(Real x, Real y) { return builder_.CreateFSub(x, y); }
  Real mul(Real x, Real y) { return builder_.CreateFMul(x, y); }
  Real less(Real x, Real y) { return builder_.CreateFCmpOLT(x, y); }
  Real select(Real condition, Real x, Real y) { return builder_.CreateSelect(condition, x, y); }
  Real magnitude(Real x) { return builder_.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, x); }
  Real fma(Real x, Real y, Real z) {
    return builder_.CreateIntrinsic(llvm::Intrinsic::fma, type_, {x, y, z});
  }
  llvm::Value* to_bits(Real x) { return builder_.CreateBitCast(x, bits_type_); }
  Real from_bits(llvm::Value* bits) { return builder_.CreateBitCast(bits, type_); }

  // NaN passes through.
  Real at_most(Real x, double limit) { return select(less(number(limit), x), number(limit), x); }

  // ln(2) in two pieces. The first is short, so that its product with an exponent is exact.
  static double ln2_high() { return 0x1.62e4p-1; }
  static double ln2_low() { return 1.4286068203094172321e-06; }

  Real polynomial(Real x, llvm::ArrayRef<double> coefficients) {
    Real total = number(coefficients.back());
    for (const double coefficient : llvm::reverse(coefficients.drop_back())) {
      total = fma(total, x, number(coefficient));
    }
    return total;
  }

  // Adding it rounds a number n to a whole one, and leaves n and twice the bias in the low bits.
  Real exponent_shift() {
    return number(is_double_ ? 0x1.8p52 + (2 * 1023) : 0x1.8p23 + (2 * 127));
  }

  // x 2^n, given n plus that shift. Each half of n gives a normal number, so it is rounded once.
  Real scale_in_halves(Real x, Real shifted) {
    llvm::Value* half =
        builder_.CreateShl(builder_.CreateLShr(to_bits(shifted), 1), fraction_bits_);
    llvm::Value* rest =
        builder_.CreateSub(builder_.CreateShl(to_bits(shifted), fraction_bits_), half);
    return mul(mul(x, from_bits(half)), from_bits(rest));
  }

  // x 2^n in one instruction of AVX-512.
  Real scale(Real x, Real n) {
    constexpr int current_rounding = 4;
    return in_native_vectors({x, n}, [&](llvm::ArrayRef<Real> pieces) {
      llvm::Value* all_lanes = builder_.getInt(llvm::APInt::getAllOnes(native_lanes()));
      return builder_.CreateIntrinsic(
          is_double_ ? llvm::Intrinsic::x86_avx512_mask_scalef_pd_512
                     : llvm::Intrinsic::x86_avx512_mask_scalef_ps_512,
          {}, {pieces[0], pieces[1], pieces[0], all_lanes, builder_.getInt32(current_rounding)});
    });
  }

  // For floats that are not NaN, and neither overflow nor underflow. Within 3 ulp.
  Real bounded_exp2(Real x) {
    Real shifted = add(x, number(0x1.8p23));
    Real power = polynomial(sub(x, sub(shifted, number(0x1.8p23))), exp2_float);
    return from_bits(builder_.CreateAdd(to_bits(power), builder_.CreateShl(to_bits(shifted), 23)));
  }

  // SLEEF's answer in the lanes that `is_hard` picks, which are seldom any.
  Real sleef_where(llvm::Value* is_hard, Opcode opcode, Real x, Real otherwise) {
    llvm::BasicBlock* before = builder_.GetInsertBlock();
    auto* hard = llvm::BasicBlock::Create(builder_.getContext(), "hard", before->getParent());
    auto* after = llvm::BasicBlock::Create(builder_.getContext(), "after", before->getParent());
    builder_.CreateCondBr(type_->isVectorTy() ? builder_.CreateOrReduce(is_hard) : is_hard, hard,
                          after,
                          llvm::MDBuilder(builder_.getContext()).createUnlikelyBranchWeights());

    builder_.SetInsertPoint(hard);
    Real mended = select(is_hard, call_sleef(opcode, x), otherwise);
    builder_.CreateBr(after);

    builder_.SetInsertPoint(after);
    llvm::PHINode* result = builder_.CreatePHI(type_, 2);
    result->addIncoming(otherwise, before);
    result->addIncoming(mended, hard);
    return result;
  }

  unsigned native_lanes() const { return target_.vector_bits / type_->getScalarSizeInBits(); }

  // Applies what takes only the machine's own vectors to a scalar, or to a multiple of them.
  Real in_native_vectors(llvm::ArrayRef<Real> operands,
                         llvm::function_ref<Real(llvm::ArrayRef<Real>)> apply) {
    const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type_);
    const unsigned lanes = native_lanes();
    llvm::SmallVector<Real> results;
    for (unsigned start = 0; start < (vector != nullptr ? vector->getNumElements() : 1);
         start += lanes) {
      llvm::SmallVector<Real, 2> pieces;
      for (Real operand : operands) {
        pieces.push_back(
            vector != nullptr
                ? builder_.CreateShuffleVector(operand, llvm::createSequentialMask(start, lanes, 0))
                : builder_.CreateVectorSplat(lanes, operand));
      }
      results.push_back(apply(pieces));
    }
    if (vector == nullptr) {
      return builder_.CreateExtractElement(results[0], std::uint64_t{0});
    }
    return results.size() == 1 ? results[0] : llvm::concatenateVectors(builder_, results);
  }

  llvm::IRBuilder<>& builder_;
  const Target& target_;
  llvm::Type* type_;
  llvm::Type* bits_type_;
  bool is_double_;
  int fraction_bits_;
};

// Dekker's method: the products of halves of float64s are exact.
llvm::Value* product_error_by_halves(llvm::IRBuilder<>& builder, llvm::Value* x, llvm::Value* y) {
  const auto halves = [&](llvm::Value* whole) {
    llvm::Value* scaled =
        builder.CreateFMul(whole, llvm::ConstantFP::get(x->getType(), 0x1p27 + 1));
    llvm::Value* high = builder.CreateFSub(scaled, builder.CreateFSub(scaled, whole));
    return std::array{high, builder.CreateFSub(whole, high)};
  };
  llvm::Value* error = builder.CreateFNeg(builder.CreateFMul(x, y));
  for (llvm::Value* left : halves(x)) {
    for (llvm::Value* right : halves(y)) {
      error = builder.CreateFAdd(error, builder.CreateFMul(left, right));
    }
  }
  return error;
}

}  // namespace

llvm::Value* emit_math(llvm::IRBuilder<>& builder, const Target& target, Opcode opcode,
                       llvm::ArrayRef<llvm::Value*> operands) {
  llvm::Value* const x = operands[0];
  MathEmitter math(builder, target, x->getType());
  const bool has_fma = target.vector_bits >= 256;
  if (has_fma && opcode == Opcode::Exp) {
    return math.exp(x);
  }
  if (has_fma && opcode == Opcode::Log) {
    return math.log(x);
  }
  if (has_fma && (opcode == Opcode::Sin || opcode == Opcode::Cos)) {
    return math.sin_or_cos(opcode, x);
  }
  if (has_fma && opcode == Opcode::Erf) {
    return math.erf(x);
  }
  if (has_fma && opcode == Opcode::Tanh && x->getType()->getScalarType()->isFloatTy()) {
    return math.tanh(x);
  }
  if (opcode == Opcode::ProductError) {
    return has_fma ? builder.CreateIntrinsic(
                         llvm::Intrinsic::fma, x->getType(),
                         {x, operands[1], builder.CreateFNeg(builder.CreateFMul(x, operands[1]))})
                   : product_error_by_halves(builder, x, operands[1]);
  }
  return opcode == Opcode::Log1p ? math.log1p(x) : math.call_sleef(opcode, operands);
}

}  // namespace taper::cpu
