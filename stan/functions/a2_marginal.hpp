// a2_marginal of a2_marginal.stan, with its gradient worked out by hand.
// Arrays have a row for each lattice point. Stan's indices start at 1.
#ifndef RT_PLATFORM_A2_HPP
#define RT_PLATFORM_A2_HPP

#include <stan/model/model_header.hpp>

namespace a2 {

using Eigen::ArrayXd;
using Eigen::ArrayXXd;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using Ints = std::vector<int>;

// A likelihood is never taken further below its peak than this, so none is zero or subnormal.
constexpr double kLogFloor = -150;

struct Design {
  const VectorXd& lattice;
  const Ints &step_of, &set_start, &set_item, &probe_start, &pattern_set, &pattern_score;
  const Ints &person_start, &person_pattern;
};

struct Gradient {
  VectorXd easiness, step, theta_weight;
  MatrixXd testlet_weight;
};

struct ItemCurves {
  ArrayXXd log_total_odds, mean_score, p_middle;
};

inline ItemCurves item_curves(const VectorXd& easiness, const VectorXd& step, const Design& d) {
  const int points = d.lattice.size(), items = easiness.size();
  ItemCurves curves{ArrayXXd(points, items), ArrayXXd(points, items),
                    ArrayXXd(points, step.size())};
  const ArrayXd exp_eta = d.lattice.array().exp();
  ArrayXd odds(points), total(points);
  for (int i = 0; i < items; ++i) {
    odds = exp_eta * std::exp(easiness[i]);
    if (const int s = d.step_of[i]) {
      total = 1 + odds * std::exp(step[s - 1]) + odds.square();
      curves.p_middle.col(s - 1) = odds * std::exp(step[s - 1]) / total;
      curves.mean_score.col(i) = curves.p_middle.col(s - 1) + 2 * odds.square() / total;
    } else {
      total = 1 + odds;
      curves.mean_score.col(i) = odds / total;
    }
    curves.log_total_odds.col(i) = total.log();
  }
  return curves;
}

// Each pattern's likelihood given eta, scaled to a peak of 1; returns the log of each scale.
inline ArrayXd pattern_likelihoods(const ItemCurves& curves, const Design& d, ArrayXXd& given_eta) {
  const int sets = d.set_start.size() - 1, patterns = d.pattern_set.size();
  ArrayXXd by_set = ArrayXXd::Zero(d.lattice.size(), sets);
  for (int s = 0; s < sets; ++s)
    for (int k = d.set_start[s]; k < d.set_start[s + 1]; ++k)
      by_set.col(s) += curves.log_total_odds.col(d.set_item[k - 1] - 1);
  ArrayXd peak(patterns);
  given_eta.resize(d.lattice.size(), patterns);
  for (int p = 0; p < patterns; ++p) {
    given_eta.col(p) = d.pattern_score[p] * d.lattice.array() - by_set.col(d.pattern_set[p] - 1);
    peak[p] = given_eta.col(p).maxCoeff();
    given_eta.col(p) = (given_eta.col(p) - peak[p]).max(kLogFloor);
  }
  given_eta = given_eta.exp();
  return peak;
}

inline int eta_of(int theta, int effect, int points) {
  return std::clamp(theta + effect - points / 2, 0, points - 1);
}

// P(eta | theta), with theta in the rows.
inline MatrixXd transition(const VectorXd& weight) {
  const int points = weight.size();
  MatrixXd matrix = MatrixXd::Zero(points, points);
  for (int effect = 0; effect < points; ++effect)
    for (int theta = 0; theta < points; ++theta)
      matrix(theta, eta_of(theta, effect, points)) += weight[effect];
  return matrix;
}

// The log likelihood. `expected` receives each pattern's expected persons at each theta.
inline double sum_over_persons(const ArrayXXd& given_theta, const ArrayXd& peak,
                               const VectorXd& theta_weight, const Design& d, ArrayXXd& expected,
                               Gradient& gradient) {
  ArrayXd posterior(theta_weight.size()), population = ArrayXd::Zero(theta_weight.size());
  expected.setZero(given_theta.rows(), given_theta.cols());
  double total = 0;
  for (size_t person = 0; person + 1 < d.person_start.size(); ++person) {
    const int first = d.person_start[person] - 1, end = d.person_start[person + 1] - 1;
    posterior = theta_weight;
    for (int k = first; k < end; ++k) {
      posterior *= given_theta.col(d.person_pattern[k] - 1);
      total += peak[d.person_pattern[k] - 1];
    }
    const double evidence = posterior.sum();
    total += std::log(evidence);
    posterior *= 1 / evidence;
    population += posterior;
    for (int k = first; k < end; ++k) expected.col(d.person_pattern[k] - 1) += posterior;
  }
  gradient.theta_weight = population / theta_weight.array();
  return total;
}

// From each pattern's expected persons at each eta, the items' expected scores.
inline void item_gradient(const ArrayXXd& expected, const ItemCurves& curves, const Design& d,
                          Gradient& gradient) {
  const int sets = d.set_start.size() - 1, items = d.step_of.size();
  ArrayXXd by_set = ArrayXXd::Zero(expected.rows(), sets);
  ArrayXXd by_item = ArrayXXd::Zero(expected.rows(), items);
  for (int p = 0; p < expected.cols(); ++p) by_set.col(d.pattern_set[p] - 1) += expected.col(p);
  for (int s = 0; s < sets; ++s)
    for (int k = d.set_start[s]; k < d.set_start[s + 1]; ++k)
      by_item.col(d.set_item[k - 1] - 1) += by_set.col(s);
  gradient.easiness = -(by_item * curves.mean_score).colwise().sum();
  gradient.step.resize(curves.p_middle.cols());
  for (int i = 0; i < items; ++i)
    if (const int s = d.step_of[i])
      gradient.step[s - 1] = -(by_item.col(i) * curves.p_middle.col(s - 1)).sum();
}

inline double marginal(const VectorXd& easiness, const VectorXd& step, const VectorXd& theta_weight,
                       const MatrixXd& testlet_weight, const Design& d, Gradient& gradient) {
  // Kept between calls: mapping arrays this large anew costs as much as filling them.
  static thread_local ArrayXXd given_eta, given_theta, expected;
  const int points = d.lattice.size(), testlets = testlet_weight.cols();
  const auto of_probe = [&](ArrayXXd& patterns, int probe) {
    const int first = d.probe_start[probe];
    return patterns.matrix().middleCols(first - 1, d.probe_start[probe + 1] - first);
  };

  const ItemCurves curves = item_curves(easiness, step, d);
  const ArrayXd peak = pattern_likelihoods(curves, d, given_eta);
  given_theta = given_eta;
  std::vector<MatrixXd> transitions;
  for (int probe = 0; probe < testlets; ++probe) {
    transitions.push_back(transition(testlet_weight.col(probe)));
    of_probe(given_theta, probe).noalias() = transitions[probe] * of_probe(given_eta, probe);
  }
  const double total = sum_over_persons(given_theta, peak, theta_weight, d, expected, gradient);

  gradient.testlet_weight.setZero(points, testlets);
  if (testlets) {
    ArrayXXd& adjoint = given_theta = expected / given_theta;
    for (int probe = 0; probe < testlets; ++probe) {
      const MatrixXd by_pair = of_probe(adjoint, probe) * of_probe(given_eta, probe).transpose();
      for (int effect = 0; effect < points; ++effect)
        for (int theta = 0; theta < points; ++theta)
          gradient.testlet_weight(effect, probe) += by_pair(theta, eta_of(theta, effect, points));
      of_probe(expected, probe).noalias() =
          transitions[probe].transpose() * of_probe(adjoint, probe);
    }
    expected *= given_eta;
  }
  item_gradient(expected, curves, d, gradient);
  return total;
}

}  // namespace a2

template <typename Vector, typename Steps, typename Matrix, typename Lattice>
stan::return_type_t<Vector> a2_marginal_fused(
    const Vector& easiness, const Steps& step, const Vector& theta_weight,
    const Matrix& testlet_weight, const Lattice& lattice, const a2::Ints& step_of,
    const a2::Ints& set_start, const a2::Ints& set_item, const a2::Ints& probe_start,
    const a2::Ints& pattern_set, const a2::Ints& pattern_score, const a2::Ints& person_start,
    const a2::Ints& person_pattern, std::ostream*) {
  using stan::math::value_of;
  const Eigen::VectorXd points = lattice;
  const a2::Design design{points,      step_of,       set_start,    set_item,      probe_start,
                          pattern_set, pattern_score, person_start, person_pattern};
  a2::Gradient gradient;
  const double total = a2::marginal(value_of(easiness), value_of(step), value_of(theta_weight),
                                    value_of(testlet_weight), design, gradient);
  if constexpr (stan::is_constant<Vector>::value) {
    return total;
  } else {
    using stan::math::partials;
    auto result =
        stan::math::make_partials_propagator(easiness, step, theta_weight, testlet_weight);
    partials<0>(result) = gradient.easiness;
    partials<1>(result) = gradient.step;
    partials<2>(result) = gradient.theta_weight;
    partials<3>(result) = gradient.testlet_weight;
    return result.build(total);
  }
}

#endif
