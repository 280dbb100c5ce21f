// One function for each library call, which prepares it.
#pragma once

#include "backends/library/library.h"
#include "core/value.h"

namespace taper::routines {

/// A call whose arguments are valid, and of whose results at least one has elements.
struct Request {
  llvm::ArrayRef<Value> arguments;
  llvm::ArrayRef<Layout> results;
  int threads;
  Holdings& holdings;

  const Layout& layout(std::size_t index) const { return tensor_of(arguments[index]); }
};

PreparedCall prepare_matmul(const Request& request);
PreparedCall prepare_convolution(const Request& request);
PreparedCall prepare_attention(const Request& request);
PreparedCall prepare_fft(const Request& request);
PreparedCall prepare_argsort(const Request& request);
PreparedCall prepare_lu(const Request& request);
PreparedCall prepare_pivot_order(const Request& request);
PreparedCall prepare_solve_triangular(const Request& request);
PreparedCall prepare_cholesky(const Request& request);
PreparedCall prepare_ldl(const Request& request);
PreparedCall prepare_ldl_solve(const Request& request);
PreparedCall prepare_reflectors(const Request& request);
PreparedCall prepare_eig(const Request& request);
PreparedCall prepare_qr(const Request& request);
PreparedCall prepare_eigh(const Request& request);
PreparedCall prepare_svd(const Request& request);

}  // namespace taper::routines
