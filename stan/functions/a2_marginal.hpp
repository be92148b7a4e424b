// a2_marginal of a2_marginal.stan, with its gradient worked out by hand.
// Arrays have a row for each lattice point. Stan's indices start at 1.
#ifndef RT_PLATFORM_A2_HPP
#define RT_PLATFORM_A2_HPP

#include <stan/model/model_header.hpp>

#include "../kernel/simd.hpp"

namespace a2 {

using Eigen::MatrixXd;
using Eigen::VectorXd;
using Ints = std::vector<int>;

struct Design {
  const VectorXd& lattice;
  const Ints &step_of, &probe_of, &set_start, &set_item, &probe_start, &pattern_set;
  const Ints &pattern_score, &person_start, &person_pattern;
};

struct Gradient {
  VectorXd easiness, step, slope, theta_weight;
  MatrixXd testlet_weight;
};

// The loops that take the time work on bare columns of `points` numbers, since Eigen's own are
// compiled for SSE alone.
#define EACH_POINT _Pragma("omp simd") for (int q = 0; q < points; ++q)

// The odds of 0, 1 and 2 points are 1 : one exp(eta) : two exp(2 eta).
WIDEST_SIMD inline void item_curve(int points, const double* exp_eta, double one, double two,
                                   double* log_total_odds, double* p_one, double* mean_score) {
  EACH_POINT {
    const double middle = one * exp_eta[q], top = two * exp_eta[q] * exp_eta[q];
    const double total = 1 + middle + top, per_total = 1 / total;
    log_total_odds[q] = kernel::log_of_positive(total);
    p_one[q] = middle * per_total;
    mean_score[q] = (middle + 2 * top) * per_total;
  }
}

// Adds each item's column to those of its sets, or each set's to those of its items.
WIDEST_SIMD inline void spread(int points, int sets, const int* start, const int* item,
                               bool to_sets, double* by_set, double* by_item) {
  for (int s = 0; s < sets; ++s)
    for (int k = start[s] - 1; k < start[s + 1] - 1; ++k) {
      double *of_set = by_set + s * points, *of_item = by_item + (item[k] - 1) * points;
      double *to = to_sets ? of_set : of_item, *from = to_sets ? of_item : of_set;
      EACH_POINT to[q] += from[q];
    }
}

// Each pattern's likelihood given eta, scaled to a peak of 1, and the log of each scale.
WIDEST_SIMD inline void pattern_likelihoods(int points, int patterns, const double* lattice,
                                            const int* set, const int* score, const double* by_set,
                                            double* given_eta, double* peak) {
  for (int p = 0; p < patterns; ++p) {
    const double *log_total_odds = by_set + (set[p] - 1) * points, total = score[p];
    double *own = given_eta + p * points, top = -INFINITY;
    EACH_POINT own[q] = total * lattice[q] - log_total_odds[q];
#pragma omp simd reduction(max : top)
    for (int q = 0; q < points; ++q) top = kernel::larger(own[q], top);
    EACH_POINT own[q] -= top;
    peak[p] = top;
  }
#pragma omp simd
  for (int n = 0; n < points * patterns; ++n) given_eta[n] = kernel::exp_of_negative(given_eta[n]);
}

// c = a b, where b(k, j) = b[k * down + j * across]. Blocks of 8 by 4 overlap at the edges.
WIDEST_SIMD inline void multiply(int points, int inner, int columns, const double* a,
                                 const double* b, int down, int across, double* c) {
  using Four = double __attribute__((vector_size(32), aligned(8), may_alias));
  for (int first = 0; first < columns; first += 4)
    for (int next = 0; next < points; next += 8) {
      const int row = next + 8 > points ? points - 8 : next;
      int column[4];
      for (int j = 0; j < 4; ++j) column[j] = first + j < columns ? first + j : first;
      Four sum[8] = {};
      for (int k = 0; k < inner; ++k)
#pragma GCC unroll 8
        for (int n = 0; n < 8; ++n)
          sum[n] += ((const Four*)(a + k * points + row))[n % 2] *
                    b[k * down + column[n / 2] * across];
#pragma GCC unroll 8
      for (int n = 0; n < 8; ++n) ((Four*)(c + column[n / 2] * points + row))[n % 2] = sum[n];
    }
}

// The log likelihood. Each person's posterior is added to `population` and to the columns of
// `expected` that are their patterns'.
WIDEST_SIMD inline double sum_over_persons(int points, int persons, const int* start,
                                           const int* pattern, const double* given_theta,
                                           const double* peak, const double* theta_weight,
                                           double* posterior, double* expected,
                                           double* population) {
  double total = 0;
  for (int person = 0; person < persons; ++person) {
    const int first = start[person] - 1, end = start[person + 1] - 1;
    for (int k = first; k < end; ++k) {
      const double* so_far = k == first ? theta_weight : posterior;
      const double* likelihood = given_theta + (pattern[k] - 1) * points;
      EACH_POINT posterior[q] = so_far[q] * likelihood[q];
      total += peak[pattern[k] - 1];
    }
    double evidence = 0;
#pragma omp simd reduction(+ : evidence)
    for (int q = 0; q < points; ++q) evidence += posterior[q];
    total += __builtin_log(evidence);
    const double scale = 1 / evidence;
    for (int k = first; k <= end; ++k) {
      double* to = k == end ? population : expected + (pattern[k] - 1) * points;
      EACH_POINT to[q] += scale * posterior[q];
    }
  }
  return total;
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

inline double marginal(const VectorXd& easiness, const VectorXd& step, const VectorXd& slope,
                       const VectorXd& theta_weight, const MatrixXd& testlet_weight,
                       const Design& d, Gradient& gradient) {
  // Kept between calls: mapping arrays this large anew costs as much as filling them.
  static thread_local MatrixXd by_item, p_one, mean_score, by_set, given_eta, given_theta, expected;
  const int points = d.lattice.size(), items = easiness.size(), sets = d.set_start.size() - 1;
  const int patterns = d.pattern_set.size(), testlets = testlet_weight.cols();
  const auto first = [&](MatrixXd& m, int probe) { return &m(0, d.probe_start[probe] - 1); };
  const auto size = [&](int probe) { return d.probe_start[probe + 1] - d.probe_start[probe]; };

  for (MatrixXd* m : {&by_item, &p_one, &mean_score}) m->resize(points, items);
  const MatrixXd sloped_eta = d.lattice * slope.transpose(), exp_eta = sloped_eta.array().exp();
  for (int i = 0; i < items; ++i) {
    const int s = d.step_of[i];
    const double odds = std::exp(easiness[i]);
    item_curve(points, &exp_eta(0, d.probe_of[i] - 1), s ? odds * std::exp(step[s - 1]) : odds,
               s ? odds * odds : 0, &by_item(0, i), &p_one(0, i), &mean_score(0, i));
  }
  by_set.setZero(points, sets);
  spread(points, sets, d.set_start.data(), d.set_item.data(), true, by_set.data(), by_item.data());

  for (MatrixXd* m : {&given_eta, &given_theta}) m->resize(points, patterns);
  VectorXd peak(patterns), posterior(points), population = VectorXd::Zero(points);
  for (int probe = 0; probe < slope.size(); ++probe) {
    const int p = d.probe_start[probe] - 1;
    pattern_likelihoods(points, size(probe), &sloped_eta(0, probe), &d.pattern_set[p],
                        &d.pattern_score[p], by_set.data(), &given_eta(0, p), &peak[p]);
  }
  std::vector<MatrixXd> transitions;
  for (int probe = 0; probe < testlets; ++probe) {
    transitions.push_back(transition(testlet_weight.col(probe)));
    multiply(points, points, size(probe), transitions[probe].data(), first(given_eta, probe), 1,
             points, first(given_theta, probe));
  }
  expected.setZero(points, patterns);
  const double total = sum_over_persons(
      points, d.person_start.size() - 1, d.person_start.data(), d.person_pattern.data(),
      (testlets ? given_theta : given_eta).data(), peak.data(), theta_weight.data(),
      posterior.data(), expected.data(), population.data());
  gradient.theta_weight = population.cwiseQuotient(theta_weight);

  // From each pattern's expected persons at each theta to those at each eta.
  gradient.testlet_weight.setZero(points, testlets);
  if (testlets) {
    MatrixXd &adjoint = given_theta = expected.cwiseQuotient(given_theta), by_pair(points, points);
    for (int probe = 0; probe < testlets; ++probe) {
      multiply(points, size(probe), points, first(adjoint, probe), first(given_eta, probe), points,
               1, by_pair.data());
      for (int effect = 0; effect < points; ++effect)
        for (int theta = 0; theta < points; ++theta)
          gradient.testlet_weight(effect, probe) += by_pair(theta, eta_of(theta, effect, points));
      transitions[probe].transposeInPlace();
      multiply(points, points, size(probe), transitions[probe].data(), first(adjoint, probe), 1,
               points, first(expected, probe));
    }
    expected.array() *= given_eta.array();
  }

  // And from those to the items' expected scores.
  by_set.setZero();
  by_item.setZero();
  for (int p = 0; p < patterns; ++p) by_set.col(d.pattern_set[p] - 1) += expected.col(p);
  spread(points, sets, d.set_start.data(), d.set_item.data(), false, by_set.data(), by_item.data());
  mean_score.array() *= by_item.array();
  gradient.easiness = -mean_score.colwise().sum();
  gradient.step.setZero(step.size());
  gradient.slope.setZero(slope.size());
  for (int i = 0; i < items; ++i) {
    if (const int s = d.step_of[i]) gradient.step[s - 1] -= by_item.col(i).dot(p_one.col(i));
    gradient.slope[d.probe_of[i] - 1] -= mean_score.col(i).dot(d.lattice);
  }
  for (int probe = 0; probe < slope.size(); ++probe)
    for (int p = d.probe_start[probe] - 1; p < d.probe_start[probe + 1] - 1; ++p)
      gradient.slope[probe] += d.pattern_score[p] * expected.col(p).dot(d.lattice);
  return total;
}

}  // namespace a2

template <typename Vector, typename Steps, typename Matrix, typename Lattice>
stan::return_type_t<Vector> a2_marginal_fused(
    const Vector& easiness, const Steps& step, const Vector& slope, const Vector& theta_weight,
    const Matrix& testlet_weight, const Lattice& lattice, const a2::Ints& step_of,
    const a2::Ints& probe_of, const a2::Ints& set_start, const a2::Ints& set_item,
    const a2::Ints& probe_start, const a2::Ints& pattern_set, const a2::Ints& pattern_score,
    const a2::Ints& person_start, const a2::Ints& person_pattern, std::ostream*) {
  using stan::math::value_of;
  const Eigen::VectorXd points = lattice;
  const a2::Design design{points,      step_of,     probe_of,      set_start,    set_item,
                          probe_start, pattern_set, pattern_score, person_start, person_pattern};
  a2::Gradient gradient;
  const double total = a2::marginal(value_of(easiness), value_of(step), value_of(slope),
                                    value_of(theta_weight), value_of(testlet_weight), design, gradient);
  if constexpr (stan::is_constant<Vector>::value) {
    return total;
  } else {
    using stan::math::partials;
    auto result =
        stan::math::make_partials_propagator(easiness, step, slope, theta_weight, testlet_weight);
    partials<0>(result) = gradient.easiness;
    partials<1>(result) = gradient.step;
    partials<2>(result) = gradient.slope;
    partials<3>(result) = gradient.theta_weight;
    partials<4>(result) = gradient.testlet_weight;
    return result.build(total);
  }
}

#endif
