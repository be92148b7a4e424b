// J1 written straight from its formulae, untuned: the yardstick for speed, and an independent
// opinion on the posterior. It needs every bound to be positive and finite.
data {
  int<lower=1> n_rows;
  int<lower=1> n_persons;
  int<lower=2> n_items;
  int<lower=1> n_families;
  array[n_rows] int<lower=1, upper=n_persons> person;
  array[n_rows] int<lower=1, upper=n_items> item;
  array[n_rows] int<lower=1, upper=n_families> family;
  array[n_rows] int<lower=0, upper=1> score;
  array[n_rows] real<lower=0> rt_lower;
  array[n_rows] real<lower=0> rt_upper;
}
transformed data {
  int n_traits = 1 + n_families;
}
parameters {
  real b0;
  real<lower=0.01> sigma_b;
  vector[n_items] b_tilde;

  real beta0;
  real<lower=0.01> sigma_beta;
  vector[n_items] beta_tilde;
  vector<lower=0.05>[n_families] sigma_rt;

  vector<lower=0.01>[n_traits] sd_person;
  cholesky_factor_corr[n_traits] cor_factor;
  matrix[n_traits, n_persons] z;
}
model {
  matrix[n_traits, n_persons] traits = diag_pre_multiply(sd_person, cor_factor) * z;
  vector[n_items] difficulty = sigma_b * (b_tilde - mean(b_tilde));
  vector[n_items] intensity = sigma_beta * (beta_tilde - mean(beta_tilde));

  for (row in 1 : n_rows) {
    int p = person[row];
    int f = family[row];
    real location = beta0 + intensity[item[row]] - traits[f + 1, p];
    target += log_diff_exp(lognormal_lcdf(rt_upper[row] | location, sigma_rt[f]),
                           lognormal_lcdf(rt_lower[row] | location, sigma_rt[f]));
    score[row] ~ bernoulli_logit(b0 + traits[1, p] - difficulty[item[row]]);
  }

  b0 ~ normal(0, 1.5);
  sigma_b ~ exponential(1);
  b_tilde ~ std_normal();

  beta0 ~ normal(log(5), 1);
  sigma_beta ~ exponential(1);
  beta_tilde ~ std_normal();
  sigma_rt ~ exponential(1);

  sd_person ~ exponential(1);
  cor_factor ~ lkj_corr_cholesky(2);
  to_vector(z) ~ std_normal();
}
generated quantities {
  matrix[n_traits, n_traits] cor = multiply_lower_tri_self_transpose(cor_factor);
}
