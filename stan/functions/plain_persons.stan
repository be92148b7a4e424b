// The readable definition of what kernel/persons.hpp computes. Tests hold the two together.

/** log(1 - Phi(t)). Past 25 SDs erfc nears underflow, and its asymptotic series is exact. */
real log_upper_tail(real t) {
  if (t < 25) {
    return log(erfc(t / sqrt2()) / 2);
  }
  real u = inv_square(t);
  return std_normal_lpdf(t) - log(t) + log1p(-u * (1 - 3 * u * (1 - 5 * u * (1 - 7 * u))));
}

/** log P(log_lower < log T <= log_upper) for a lognormal T, taken from the nearer tail. */
real log_interval_probability(data real log_lower, data real log_upper, real mu, real sigma) {
  if (is_inf(log_lower) && is_inf(log_upper)) {
    return 0;
  }
  if (is_inf(log_upper)) {
    return log_upper_tail((log_lower - mu) / sigma);
  }
  if (is_inf(log_lower)) {
    return log_upper_tail((mu - log_upper) / sigma);
  }
  real a = (log_lower - mu) / sigma;
  real b = (log_upper - mu) / sigma;
  if (a + b > 0) {
    return log_diff_exp(log_upper_tail(a), log_upper_tail(b));
  }
  return log_diff_exp(log_upper_tail(-b), log_upper_tail(-a));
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
 * a speed-only model; otherwise the first trait is theta.
 */
real plain_persons_log_density(matrix z, matrix precision, vector shift, data matrix information,
                               data matrix pull, data matrix loading, array[] int shift_trait,
                               vector intensity, vector sigma, vector easiness,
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
    for (n in (r == 1 ? 1 : run_end[r - 1] + 1) : run_end[r]) {
      real mu = intensity[r] - traits[person[n], run_trait[r]];
      if (run_exact[r]) {
        total += lognormal_lpdf(exp(log_lower[n]) | mu, sigma[r]);
      } else {
        total += log_interval_probability(log_lower[n], log_upper[n], mu, sigma[r]);
      }
      if (rows(easiness) > 0) {
        total += bernoulli_logit_lpmf(score[n] > 0 | easiness[r] + traits[person[n], 1]);
      }
    }
  }
  return total;
}
