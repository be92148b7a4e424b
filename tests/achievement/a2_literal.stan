// A2 as it is written, with every person and testlet effect sampled: a second opinion.
data {
  int n_rows, n_persons, n_items, n_probes, n_steps;
  array[n_rows] int person, item, probe, points;
  array[n_items] int step_of;
  int n_terms;  // 0 for the printed model, which has one mean
  array[n_persons] int term;
  int<upper=1> n_sloped;  // 1 if the partial-credit probe has a discrimination
  int line;  // that probe
}
parameters {
  real b0;
  real<lower=0> sigma_b, sd_person;
  vector<lower=0>[n_probes] sd_testlet;
  vector<lower=0>[n_sloped] discrimination;
  vector[n_steps] step;
  vector[n_items] b_raw;
  vector[n_terms] term_raw;
  vector[n_persons] theta;
  matrix[n_persons, n_probes] testlet_raw;
}
transformed parameters {
  vector[n_items] b = b_raw - mean(b_raw);
  vector[n_terms] term_mean = term_raw - sum(term_raw) / max(n_terms, 1);
}
model {
  matrix[n_persons, n_probes] testlet = diag_post_multiply(testlet_raw, sd_testlet);
  b0 ~ normal(0, 1.5);
  sigma_b ~ exponential(1);
  sd_person ~ exponential(1);
  for (d in 1:n_probes) {
    sd_testlet[d] ~ normal(0, n_sloped && d == line ? 1 / discrimination[1] : 1);
  }
  discrimination ~ lognormal(0, 0.75);
  step ~ normal(0, 1.5);
  b_raw ~ normal(0, sigma_b);
  term_raw ~ std_normal();
  theta ~ normal(n_terms ? term_mean[term] : zeros_vector(n_persons), sd_person);
  to_vector(testlet_raw) ~ std_normal();
  for (n in 1:n_rows) {
    real slope = n_sloped && step_of[item[n]] ? discrimination[1] : 1;
    real x = b0 + slope * (theta[person[n]] + testlet[person[n], probe[n]]) - b[item[n]];
    if (step_of[item[n]]) {
      points[n] + 1 ~ categorical_logit([0, x + step[step_of[item[n]]], 2 * x]');
    } else {
      points[n] ~ bernoulli_logit(x);
    }
  }
}
