// The likelihood of one run of times under J4's residual, with its gradient.
//
// With skew a and squared rate q = t^2, a standard normal z gives the residual
// u = sinh(t z) / t + a (cosh(t z) - 1) / q, whose derivative is root = sqrt(1 + 2 a u + q u^2).
#pragma once

#include "responses.hpp"

namespace kernel {

enum ShapeEntry { CENTRE, SKEW, SQUARED_RATE, SPREAD_SLOPE };

constexpr double FAR_RESIDUAL = 1e100;  // stands for an infinite bound

// One bound of each row: its residual, its z, and the slopes of z in u, a and q.
struct Bounds {
  double u[BLOCK], z[BLOCK], by_u[BLOCK], by_a[BLOCK], by_q[BLOCK];
};

INSIDE_SIMD void standardise(int size, const double* log_time, const double* location,
                             const double* per_scale, const double* shape, Bounds& bounds) {
  const double centre = shape[CENTRE], a = shape[SKEW], per_q = 1 / shape[SQUARED_RATE];
  const double per_rate = std::sqrt(per_q), rate = 1 / per_rate, lean = a * per_rate;
  const double squared_width = 1 - lean * lean, per_squared_width = 1 / squared_width;
  const double above = 1 / (1 + lean), below = 1 / (1 - lean);
#pragma omp simd
  for (int n = 0; n < size; ++n) {
    const double residual = (log_time[n] - location[n]) * per_scale[n] + centre;
    const double u = smaller(larger(residual, -FAR_RESIDUAL), FAR_RESIDUAL);
    const double x = rate * u + lean, root = std::sqrt(x * x + squared_width);
    const double z = log_of_positive((root + std::fabs(x)) * (x < 0 ? below : above)) *
                     (x < 0 ? -per_rate : per_rate);
    const double bend = ((root - lean * x) * per_squared_width - 1) * per_q;  // (cosh - 1) / q
    const double per_root = 1 / root;
    bounds.u[n] = u;
    bounds.z[n] = z;
    bounds.by_u[n] = per_root;
    bounds.by_a[n] = -bend * per_root;
    bounds.by_q[n] = 0.5 * per_q * ((u + a * bend) * per_root - z);
  }
}

// A person's scale is sigma / narrowing. Adds to `by_speed` and `by_shape`.
WIDEST_SIMD static Term shaped_times(Rows rows, bool exact, double intensity, double sigma,
                                     const double* shape, const double* speed,
                                     const double* narrowing, double* by_speed, double* by_shape) {
  double location[BLOCK], per_scale[BLOCK], by_u[BLOCK], by_narrowing[BLOCK];
  double value = 0, by_a = 0, by_q = 0;
  const double per_sigma = 1 / sigma, centre = shape[CENTRE], slope = shape[SPREAD_SLOPE];
  for (int n = 0; n < rows.size; ++n) {
    location[n] = intensity - speed[rows.person[n] - 1];
    per_scale[n] = per_sigma * narrowing[rows.person[n] - 1];
  }
  Bounds lower;
  standardise(rows.size, rows.log_lower, location, per_scale, shape, lower);
  if (exact) {
    const double a = shape[SKEW], q = shape[SQUARED_RATE];
    double jacobian[BLOCK];
#pragma omp simd reduction(+ : value, by_a, by_q)
    for (int n = 0; n < rows.size; ++n) {
      const double u = lower.u[n], z = lower.z[n], per_square = lower.by_u[n] * lower.by_u[n];
      value -= 0.5 * z * z + rows.log_lower[n] + LOG_SQRT_TWO_PI;
      jacobian[n] = lower.by_u[n] * per_scale[n];
      by_u[n] = -z * lower.by_u[n] - (a + q * u) * per_square;
      by_narrowing[n] = by_u[n] * (u - centre) + 1;
      by_a -= z * lower.by_a[n] + u * per_square;
      by_q -= z * lower.by_q[n] + 0.5 * u * u * per_square;
    }
    value += sum_of_logs(jacobian, rows.size);
  } else {
    Bounds upper;
    double by_lower[BLOCK], by_upper[BLOCK];
    standardise(rows.size, rows.log_upper, location, per_scale, shape, upper);
    value = normal_masses(rows.size, lower.z, upper.z, by_lower, by_upper);
#pragma omp simd reduction(+ : by_a, by_q)
    for (int n = 0; n < rows.size; ++n) {
      const double from = by_lower[n] * lower.by_u[n], to = by_upper[n] * upper.by_u[n];
      by_u[n] = from + to;
      by_narrowing[n] = from * (lower.u[n] - centre) + to * (upper.u[n] - centre);
      by_a += by_lower[n] * lower.by_a[n] + by_upper[n] * upper.by_a[n];
      by_q += by_lower[n] * lower.by_q[n] + by_upper[n] * upper.by_q[n];
    }
  }
  double by_location = 0, by_log_scale = 0, by_centre = 0, by_slope = 0;
  for (int n = 0; n < rows.size; ++n) {
    const double faster = by_u[n] * per_scale[n];
    by_speed[rows.person[n] - 1] += faster + slope * by_narrowing[n];
    by_location -= faster;
    by_log_scale -= by_narrowing[n];
    by_centre += by_u[n];
    by_slope += (intensity - location[n]) * by_narrowing[n];
  }
  by_shape[CENTRE] += by_centre;
  by_shape[SKEW] += by_a;
  by_shape[SQUARED_RATE] += by_q;
  by_shape[SPREAD_SLOPE] += by_slope;
  return {value, by_location, by_log_scale * per_sigma};
}

}  // namespace kernel
