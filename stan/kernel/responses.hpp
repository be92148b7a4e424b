// The likelihood of one run of responses, with its gradient. A run shares its item, its rapid
// flag and its kind of time, so only the person and the response vary from row to row.
#pragma once

#include <algorithm>
#include <cmath>

#include "simd.hpp"

namespace kernel {

constexpr double SQRT_TWO_PI = 2.5066282746310002;
constexpr double LOG_SQRT_TWO_PI = 0.9189385332046727;
constexpr double FAR_SDS = 1e6;  // stands for an infinite bound
constexpr int BLOCK = 256;       // rows worked on at once; their buffers stay in the L1 cache

// The Mills ratio (1 - Phi(t)) / phi(t) for t >= 0, to 1e-12 relative: a rational function
// fitted to SciPy's erfcx by iteratively reweighted least squares.
INSIDE_SIMD double mills_ratio(double t) {
  static constexpr double ABOVE[] = {
      0.00014185712388725888, 0.00258608524537098, 0.02309831457783144, 0.12780515860430647,
      0.46863999646699617,    1.1378516432659738,  1.7077381955372561,  1.2533141373155001};
  static constexpr double BELOW[] = {
      0.00014185712388736665, 0.0025860852452142843, 0.023240171737912006,
      0.1303912406462726,     0.49145474317460525,   1.2604805971071127,
      2.13167393348308,       2.160462500868675,     1.0};
  return horner(ABOVE, t) / horner(BELOW, t);
}

// The sum of logs, with one log for up to 32 factors.
INSIDE_SIMD double sum_of_logs(double* factors, int size) {
  for (int fold = 0; fold < 5 && size > 1; ++fold) {
    const int pairs = size / 2;
    size -= pairs;
#pragma omp simd
    for (int n = 0; n < pairs; ++n) factors[n] *= factors[size + n];
  }
  double sum = 0;
  for (int n = 0; n < size; ++n) sum += std::log(factors[n]);
  return sum;
}

// Up to BLOCK consecutive rows of a run. Persons are numbered from 1.
struct Rows {
  int size;
  const int* person;
  const double* log_lower;
  const double* log_upper;
  const double* score;
};

// A log likelihood, and its slopes in the run's location and scale.
struct Term {
  double value, by_location, by_scale;
};

// The summed log probability that standard normals lie between these bounds, and its slopes.
INSIDE_SIMD double normal_masses(int size, const double* lower, const double* upper,
                                 double* by_lower, double* by_upper) {
  double mass[BLOCK], squares = 0;
#pragma omp simd reduction(+ : squares)
  for (int n = 0; n < size; ++n) {
    // Reflect the interval to the right of zero, and measure densities and mass against the
    // highest density within it. Nothing then underflows, however far into a tail it lies.
    const double near = larger(lower[n], -upper[n]), far = larger(upper[n], -lower[n]);
    const double peak = larger(near, 0.0), left = smaller(near, 0.0);
    const double at_near = exp_of_negative(-0.5 * left * left);
    const double at_far = exp_of_negative(-0.5 * (far - peak) * (far + peak));
    const double tail = at_near * mills_ratio(std::fabs(near));
    mass[n] = (near < 0 ? SQRT_TWO_PI - tail : tail) - at_far * mills_ratio(std::fabs(far));
    const double weight = 1 / mass[n];
    const bool reflected = lower[n] + upper[n] < 0;
    by_lower[n] = -(reflected ? at_far : at_near) * weight;
    by_upper[n] = (reflected ? at_near : at_far) * weight;
    squares += peak * peak;
  }
  return sum_of_logs(mass, size) - 0.5 * squares - size * LOG_SQRT_TWO_PI;
}

// Times known to lie in an interval. Adds each row's slope in its person's speed to `by_speed`.
WIDEST_SIMD static Term interval_times(Rows rows, double intensity, double sigma,
                                       const double* speed, double* by_speed) {
  double lower[BLOCK], upper[BLOCK], by_lower[BLOCK], by_upper[BLOCK], slope[BLOCK];
  double by_location = 0, by_scale = 0;
  const double per_sd = 1 / sigma;
#pragma omp simd
  for (int n = 0; n < rows.size; ++n) {
    const double location = intensity - speed[rows.person[n] - 1];
    lower[n] = larger((rows.log_lower[n] - location) * per_sd, -FAR_SDS);
    upper[n] = smaller((rows.log_upper[n] - location) * per_sd, FAR_SDS);
  }
  const double value = normal_masses(rows.size, lower, upper, by_lower, by_upper);
#pragma omp simd reduction(+ : by_location, by_scale)
  for (int n = 0; n < rows.size; ++n) {
    slope[n] = (by_lower[n] + by_upper[n]) * per_sd;
    by_location -= slope[n];
    by_scale -= lower[n] * by_lower[n] + upper[n] * by_upper[n];
  }
  for (int n = 0; n < rows.size; ++n) by_speed[rows.person[n] - 1] += slope[n];
  return {value, by_location, by_scale * per_sd};
}

// Times known exactly: the lognormal density.
inline Term exact_times(Rows rows, double intensity, double sigma, const double* speed,
                        double* by_speed) {
  double sum = 0, squares = 0, log_times = 0;
  const double precision = 1 / (sigma * sigma);
  for (int n = 0; n < rows.size; ++n) {
    const double residual = rows.log_lower[n] - intensity + speed[rows.person[n] - 1];
    by_speed[rows.person[n] - 1] -= residual * precision;
    sum += residual;
    squares += residual * residual;
    log_times += rows.log_lower[n];
  }
  return {-0.5 * squares * precision - log_times - rows.size * std::log(sigma * SQRT_TWO_PI),
          sum * precision, (squares * precision - rows.size) / sigma};
}

// Bernoulli-logit scores. The odds are exp(easiness) * exp(theta), so no row needs an exp.
WIDEST_SIMD static Term scores(Rows rows, double easiness, const double* exp_theta,
                               double* by_theta) {
  double odds[BLOCK], probability[BLOCK], slope[BLOCK];
  double by_location = 0;
  const double item_odds = std::exp(easiness);
  for (int n = 0; n < rows.size; ++n) odds[n] = item_odds * exp_theta[rows.person[n] - 1];
#pragma omp simd reduction(+ : by_location)
  for (int n = 0; n < rows.size; ++n) {
    const double wrong = 1 / (1 + odds[n]), right = odds[n] * wrong;
    probability[n] = rows.score[n] > 0 ? right : wrong;
    slope[n] = rows.score[n] - right;
    by_location += slope[n];
  }
  for (int n = 0; n < rows.size; ++n) by_theta[rows.person[n] - 1] += slope[n];
  return {sum_of_logs(probability, rows.size), by_location, 0};
}

}  // namespace kernel
