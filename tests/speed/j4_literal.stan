// J4 with a mean for each term, written straight from the manual's formulae. It needs every bound
// to be positive and finite.
functions {
  /** The z at which sinh(t z) / t + a (cosh(t z) - 1) / t^2 equals u. */
  vector normal_score(vector u, vector a, vector t) {
    return log((t .* u + a ./ t + sqrt(1 + 2 * a .* u + square(t .* u))) ./ (1 + a ./ t)) ./ t;
  }
}
data {
  int n_rows, n_persons, n_items, n_families, n_terms;
  array[n_rows] int person, item, family, score;
  array[n_persons] int term;
  vector[n_rows] rt_lower, rt_upper, rapid;
  vector[n_families] reference;
}
parameters {
  real b0, beta0, gamma_rapid;
  real<lower=0.01> sigma_b, sigma_beta;
  vector[n_items] b_tilde, beta_tilde;
  vector<lower=0.05>[n_families] sigma_rt;
  vector[n_families] skew, spread_slope;
  vector<lower=0>[n_families] tail_weight;
  vector<lower=0.01>[1 + n_families] sd_person;
  cholesky_factor_corr[1 + n_families] cor_factor;
  matrix[1 + n_families, n_terms] term_tilde;
  matrix[1 + n_families, n_persons] z;
}
transformed parameters {
  matrix[1 + n_families, n_terms] term_mean;
  for (k in 1 : 1 + n_families) {
    term_mean[k] = term_tilde[k] - mean(term_tilde[k]);
  }
}
model {
  matrix[1 + n_families, n_persons] traits = term_mean[ : , term]
                                             + diag_pre_multiply(sd_person, cor_factor) * z;
  vector[n_rows] mu = beta0 + sigma_beta * (beta_tilde[item] - mean(beta_tilde));
  for (row in 1 : n_rows) {
    mu[row] -= traits[1 + family[row], person[row]];
  }
  vector[n_families] q = square(skew) + square(tail_weight) + square(0.01);
  vector[n_families] first = skew .* (exp(q / 2) - 1) ./ q;
  vector[n_families] second = (exp(2 * q) - 1) ./ (2 * q)
                              + square(skew ./ q) .* ((exp(2 * q) + 3) / 2 - 2 * exp(q / 2));
  vector[n_rows] scale = (sigma_rt ./ sqrt(second - square(first)))[family]
                         .* exp(spread_slope[family] .* (mu - reference[family]));
  vector[n_rows] from = normal_score((log(rt_lower) - mu) ./ scale + first[family], skew[family],
                                     sqrt(q)[family]);
  vector[n_rows] to = normal_score((log(rt_upper) - mu) ./ scale + first[family], skew[family],
                                   sqrt(q)[family]);
  target += sum(log(Phi(to) - Phi(from)));
  score ~ bernoulli_logit(b0 + traits[1, person]' - sigma_b * (b_tilde[item] - mean(b_tilde))
                          + gamma_rapid * rapid);

  b0 ~ normal(0, 1.5);
  beta0 ~ normal(log(5), 1);
  append_row(append_row([sigma_b, sigma_beta]', sigma_rt), sd_person) ~ exponential(1);
  append_row(append_row(skew, tail_weight), append_row(spread_slope, gamma_rapid)) ~ std_normal();
  append_row(b_tilde, beta_tilde) ~ std_normal();
  to_vector(append_col(term_tilde, z)) ~ std_normal();
  cor_factor ~ lkj_corr_cholesky(2);
}
generated quantities {
  matrix[1 + n_families, 1 + n_families] cor = multiply_lower_tri_self_transpose(cor_factor);
}
