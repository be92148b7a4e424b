// The function that functions/fused_persons.stan declares. It computes what
// functions/plain_persons.stan defines, with an analytic gradient in place of autodiff.
#pragma once

#include <ostream>
#include <stan/math/rev.hpp>
#include <vector>

#include "responses.hpp"
#include "shaped.hpp"
#include "whitening.hpp"

namespace kernel {

using Eigen::VectorXd;
using Integers = std::vector<int>;
using Matrix = Eigen::Ref<const MatrixXd>;
using Vector = Eigen::Ref<const VectorXd>;

inline Whitening whiten(const MatrixXd& z, const MatrixXd& precision, const VectorXd& shift,
                        Matrix information, Matrix pull, Matrix loading,
                        const Integers& shift_trait) {
  ArrayXXd shifted = pull.array();
  for (int s = 0; s < shift.size(); ++s) {
    shifted.col(shift_trait[s] - 1) += shift[s] * loading.col(s).array();
  }
  return Whitening(z, precision, information, std::move(shifted));
}

struct Runs {
  const Integers &end, &trait, &exact, &person;
  Vector log_lower, log_upper, score;
};

struct Likelihood {
  double value;
  ArrayXXd by_traits;
  VectorXd by_intensity, by_sigma, by_easiness;
  MatrixXd by_shape;
};

inline Likelihood likelihood(const ArrayXXd& traits, const VectorXd& intensity,
                             const VectorXd& sigma, const VectorXd& easiness,
                             const MatrixXd& shape, const Runs& runs) {
  Likelihood sum{0,
                 ArrayXXd::Zero(traits.rows(), traits.cols()),
                 VectorXd::Zero(intensity.size()),
                 VectorXd::Zero(sigma.size()),
                 VectorXd::Zero(easiness.size()),
                 MatrixXd::Zero(shape.rows(), shape.cols())};
  const bool joint = easiness.size() > 0;
  const ArrayXd exp_theta = traits.col(0).head(joint ? traits.rows() : 0).exp();
  ArrayXXd narrowing(traits.rows(), shape.cols());
  for (int f = 0; f < shape.cols(); ++f) {
    narrowing.col(f) = (shape(SPREAD_SLOPE, f) * traits.col(joint + f)).exp();
  }
  for (int r = 0, n = 0; r < intensity.size(); ++r) {
    const int k = runs.trait[r] - 1, f = k - joint;
    const double* speed = &traits(0, k);
    double* by_speed = &sum.by_traits(0, k);
    const auto lognormal = runs.exact[r] ? exact_times : interval_times;
    while (n < runs.end[r]) {
      const Rows rows{std::min(BLOCK, runs.end[r] - n), &runs.person[n], runs.log_lower.data() + n,
                      runs.log_upper.data() + n, runs.score.data() + n};
      const Term time =
          shape.cols() ? shaped_times(rows, runs.exact[r], intensity[r], sigma[r], &shape(0, f),
                                      speed, &narrowing(0, f), by_speed, &sum.by_shape(0, f))
                       : lognormal(rows, intensity[r], sigma[r], speed, by_speed);
      sum.value += time.value;
      sum.by_intensity[r] += time.by_location;
      sum.by_sigma[r] += time.by_scale;
      if (joint) {
        const Term accuracy = scores(rows, easiness[r], exp_theta.data(), &sum.by_traits(0, 0));
        sum.value += accuracy.value;
        sum.by_easiness[r] += accuracy.by_location;
      }
      n += rows.size;
    }
  }
  return sum;
}

}  // namespace kernel

template <typename Z, typename Precision, typename Shift, typename Intensity, typename Sigma,
          typename Easiness, typename Shape>
stan::return_type_t<Z> persons_log_density(
    const Z& z, const Precision& precision, const Shift& shift, kernel::Matrix information,
    kernel::Matrix pull, kernel::Matrix loading, const kernel::Integers& shift_trait,
    const Intensity& intensity, const Sigma& sigma, const Easiness& easiness, const Shape& shape,
    const kernel::Integers& run_end, const kernel::Integers& run_trait,
    const kernel::Integers& run_exact, const kernel::Integers& person, kernel::Vector log_lower,
    kernel::Vector log_upper, kernel::Vector score, std::ostream*) {
  using stan::math::partials;
  using stan::math::value_of;
  const Eigen::MatrixXd prior_precision = value_of(precision);
  const auto persons = kernel::whiten(value_of(z), prior_precision, value_of(shift), information,
                                      pull, loading, shift_trait);
  const kernel::Runs runs{run_end, run_trait, run_exact, person, log_lower, log_upper, score};
  auto sum = kernel::likelihood(persons.traits, value_of(intensity), value_of(sigma),
                                value_of(easiness), value_of(shape), runs);

  const int n_traits = prior_precision.rows();
  Eigen::MatrixXd scatter(n_traits, n_traits);
  for (int i = 0; i < n_traits; ++i) {
    for (int j = 0; j < n_traits; ++j) {
      scatter(i, j) = (persons.traits.col(i) * persons.traits.col(j)).sum();
      sum.by_traits.col(i) -= prior_precision(i, j) * persons.traits.col(j);
    }
  }
  const double value =
      sum.value - 0.5 * scatter.cwiseProduct(prior_precision).sum() + persons.log_jacobian();

  if constexpr (stan::is_constant_all<Z>::value) {
    return value;
  } else {
    const auto slopes = persons.reverse(std::move(sum.by_traits));
    auto result = stan::math::make_partials_propagator(z, precision, shift, intensity, sigma,
                                                       easiness, shape);
    partials<0>(result) = slopes.by_z.matrix();
    partials<1>(result) = slopes.by_precision - 0.5 * scatter;
    for (int s = 0; s < shift.size(); ++s) {
      partials<2>(result)[s] = loading.col(s).dot(slopes.by_pull.col(shift_trait[s] - 1).matrix());
    }
    partials<3>(result) = sum.by_intensity;
    partials<4>(result) = sum.by_sigma;
    partials<5>(result) = sum.by_easiness;
    partials<6>(result) = sum.by_shape;
    return result.build(value);
  }
}
