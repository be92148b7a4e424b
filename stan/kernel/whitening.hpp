// Every person's traits from standard normal coordinates, and the gradient back again.
//
// For one person, with L L' = precision + diag(information), traits = L'^-1 (L^-1 pull + z).
// Each array has a row for each person, so each statement below works on all persons at once.
#pragma once

#include <stan/math/prim/fun/Eigen.hpp>

namespace kernel {

using Eigen::ArrayXd;
using Eigen::ArrayXXd;
using Eigen::MatrixXd;

class Whitening {
 public:
  template <typename Z, typename Information>
  Whitening(const Z& z, const MatrixXd& precision, const Information& information, ArrayXXd pull)
      : n_traits_(precision.rows()), factor_(z.rows(), at(n_traits_, 0)), centre_(std::move(pull)) {
    for (int j = 0; j < n_traits_; ++j) {
      for (int i = j; i < n_traits_; ++i) {
        auto entry = factor_.col(at(i, j));
        entry.setConstant(precision(i, j));
        for (int k = 0; k < j; ++k) entry -= L(i, k) * L(j, k);
        if (i == j) {
          entry = (entry + information.col(j).array()).sqrt().inverse();
        } else {
          entry *= per_diagonal(j);
        }
      }
    }
    solve(centre_);
    traits = centre_ + z.array();
    solve_transposed(traits);
  }

  ArrayXXd traits;

  double log_jacobian() const {
    ArrayXd determinant = per_diagonal(0);
    for (int k = 1; k < n_traits_; ++k) determinant *= per_diagonal(k);
    return determinant.log().sum();
  }

  struct Slopes {
    ArrayXXd by_z, by_pull;
    MatrixXd by_precision;  // in the lower triangle, which is all that is read
  };

  // The slopes of f(traits) + log_jacobian(), given those of f.
  Slopes reverse(ArrayXXd by_traits) const {
    Slopes slopes{std::move(by_traits), {}, MatrixXd::Zero(n_traits_, n_traits_)};
    solve(slopes.by_z);
    slopes.by_pull = slopes.by_z;
    solve_transposed(slopes.by_pull);

    ArrayXXd by_factor(factor_.rows(), factor_.cols());
    auto by_L = [&](int i, int j) { return by_factor.col(at(i, j)); };
    for (int j = 0; j < n_traits_; ++j) {
      for (int i = j; i < n_traits_; ++i) {
        by_L(i, j) = -traits.col(i) * slopes.by_z.col(j) - slopes.by_pull.col(i) * centre_.col(j);
      }
      by_L(j, j) -= per_diagonal(j);
    }
    // The constructor's Cholesky factorisation, backwards.
    for (int j = n_traits_ - 1; j >= 0; --j) {
      for (int i = n_traits_ - 1; i >= j; --i) {
        auto by_entry = by_L(i, j);
        by_entry *= (i == j ? 0.5 : 1.0) * per_diagonal(j);
        if (i > j) by_L(j, j) -= by_entry * L(i, j);
        slopes.by_precision(i, j) = by_entry.sum();
        for (int k = 0; k < j; ++k) {
          by_L(i, k) -= by_entry * L(j, k);
          by_L(j, k) -= by_entry * L(i, k);
        }
      }
    }
    return slopes;
  }

 private:
  int n_traits_;
  ArrayXXd factor_;  // L's lower triangle, row by row, with its diagonal inverted
  ArrayXXd centre_;  // L^-1 pull

  static int at(int i, int j) { return i * (i + 1) / 2 + j; }
  ArrayXXd::ConstColXpr L(int i, int j) const { return factor_.col(at(i, j)); }
  ArrayXXd::ConstColXpr per_diagonal(int k) const { return factor_.col(at(k, k)); }

  void solve(ArrayXXd& x) const {
    for (int i = 0; i < n_traits_; ++i) {
      for (int k = 0; k < i; ++k) x.col(i) -= L(i, k) * x.col(k);
      x.col(i) *= per_diagonal(i);
    }
  }

  void solve_transposed(ArrayXXd& x) const {
    for (int i = n_traits_ - 1; i >= 0; --i) {
      for (int k = i + 1; k < n_traits_; ++k) x.col(i) -= L(k, i) * x.col(k);
      x.col(i) *= per_diagonal(i);
    }
  }
};

}  // namespace kernel
