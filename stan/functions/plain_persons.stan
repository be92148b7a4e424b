// The readable definition of what kernel/persons.hpp computes. Tests hold the two together.

/** log(1 - Phi(t)). Past 25 SDs erfc nears underflow, and its asymptotic series is exact. */
real log_upper_tail(real t) {
  if (t < 25) {
    return log(erfc(t / sqrt2()) / 2);
  }
  real u = inv_square(t);
  return std_normal_lpdf(t) - log(t) + log1p(-u * (1 - 3 * u * (1 - 5 * u * (1 - 7 * u))));
}

/** log P(lower < Z <= upper) for a standard normal, taken from the nearer tail. */
real log_normal_mass(real lower_z, real upper_z) {
  if (is_inf(lower_z) && is_inf(upper_z)) {
    return 0;
  }
  if (is_inf(upper_z)) {
    return log_upper_tail(lower_z);
  }
  if (is_inf(lower_z)) {
    return log_upper_tail(-upper_z);
  }
  if (lower_z + upper_z > 0) {
    return log_diff_exp(log_upper_tail(lower_z), log_upper_tail(upper_z));
  }
  return log_diff_exp(log_upper_tail(-upper_z), log_upper_tail(-lower_z));
}

/**
 * The standard normal z behind a log time, and the log of its derivative.
 *
 * With no shape, log time = mu + scale * z. A shape has a centre, skew a and squared rate t^2:
 * log time = mu + scale * (sinh(t z) / t + a * (cosh(t z) - 1) / t^2 - centre).
 */
tuple(real, real) normal_score(data real log_time, real mu, real scale, vector shape) {
  if (is_inf(log_time)) {
    return (log_time, 0);
  }
  if (rows(shape) == 0) {
    return ((log_time - mu) / scale, -log(scale));
  }
  real rate = sqrt(shape[3]);
  real lean = shape[2] / rate;
  real width = sqrt(1 - square(lean));
  real x = rate * ((log_time - mu) / scale + shape[1]) + lean;
  return ((asinh(x / width) - atanh(lean)) / rate, -log(scale * hypot(x, width)));
}

/**
 * Persons' traits, a row each, from their sampled coordinates z.
 *
 * Were a person's likelihood exactly exp(pull' x - x' diag(information) x / 2), z would be standard
 * normal in the posterior. `shift` moves the pull as groups of items move together.
 */
matrix plain_person_traits(matrix z, matrix precision, vector shift, data matrix information,
                           data matrix pull, data matrix loading, array[] int shift_trait) {
  matrix[rows(z), cols(z)] shifted = pull;
  for (s in 1 : rows(shift)) {
    shifted[ : , shift_trait[s]] += shift[s] * loading[ : , s];
  }
  matrix[rows(z), cols(z)] traits;
  for (p in 1 : rows(z)) {
    matrix[cols(z), cols(z)] L = cholesky_decompose(add_diag(precision, information[p]));
    traits[p] = mdivide_right_tri_low(mdivide_left_tri_low(L, shifted[p]')' + z[p], L);
  }
  return traits;
}

/**
 * The log density of z and of every response, less the normalising constant of the traits' prior.
 *
 * Rows come in runs that share a time intensity, residual SD and easiness. `easiness` is empty in
 * a speed-only model; otherwise the first trait is theta. `shape` has no columns for a lognormal
 * residual; otherwise one for each speed, whose fourth entry is how the log scale grows with mu.
 */
real plain_persons_log_density(matrix z, matrix precision, vector shift, data matrix information,
                               data matrix pull, data matrix loading, array[] int shift_trait,
                               vector intensity, vector sigma, vector easiness, matrix shape,
                               array[] int run_end, array[] int run_trait, array[] int run_exact,
                               array[] int person, data vector log_lower, data vector log_upper,
                               data vector score) {
  matrix[rows(z), cols(z)] traits
    = plain_person_traits(z, precision, shift, information, pull, loading, shift_trait);
  real total = -0.5 * sum(traits .* (traits * precision));
  for (p in 1 : rows(z)) {
    // The Jacobian of z -> traits.
    total -= sum(log(diagonal(cholesky_decompose(add_diag(precision, information[p])))));
  }
  for (r in 1 : size(run_end)) {
    vector[cols(shape) > 0 ? 4 : 0] own;
    if (cols(shape) > 0) {
      own = shape[ : , run_trait[r] - (rows(easiness) > 0)];
    }
    for (n in (r == 1 ? 1 : run_end[r - 1] + 1) : run_end[r]) {
      real speed = traits[person[n], run_trait[r]];
      real mu = intensity[r] - speed;
      real scale = cols(shape) > 0 ? sigma[r] * exp(-own[4] * speed) : sigma[r];
      tuple(real, real) from = normal_score(log_lower[n], mu, scale, own);
      if (run_exact[r]) {
        total += std_normal_lpdf(from.1) + from.2 - log_lower[n];
      } else {
        total += log_normal_mass(from.1, normal_score(log_upper[n], mu, scale, own).1);
      }
      if (rows(easiness) > 0) {
        total += bernoulli_logit_lpmf(score[n] > 0 | easiness[r] + traits[person[n], 1]);
      }
    }
  }
  return total;
}
