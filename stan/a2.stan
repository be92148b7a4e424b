// A2: Rasch, with a person-by-probe testlet effect and partial credit. It reads no time.
//
//   logit P(right) = b0 + theta[person] + testlet[person, probe] - b[item]
//   theta[person] ~ normal(term_mean[term], sd_person)
//
// In a partial-credit probe, theta and the testlet effect are multiplied by a discrimination.
//
// Persons and testlet effects are summed out on a lattice, so only item and population
// parameters are sampled, and a testlet SD near zero makes no funnel. The rough estimates in the
// data only rescale the parameters: the posterior does not depend on them.
//
// An offering is an item in a term. A term's mean is added to the easiness of its offerings, so
// the lattice stays centred on every term.
functions {
  #include functions/a2_marginal.stan

  real a2_marginal_fused(vector easiness, vector step, vector slope, vector theta_weight,
                         matrix testlet_weight, data vector lattice,
                         data array[] int step_of, data array[] int probe_of,
                         data array[] int set_start, data array[] int set_item,
                         data array[] int probe_start, data array[] int pattern_set,
                         data array[] int pattern_score,
                         data array[] int person_start, data array[] int person_pattern);
}
data {
  int<lower=2> n_items;
  int<lower=0> n_steps;
  int<lower=1> n_terms;  // 1 if all terms share a mean
  int<lower=n_items> n_offerings;
  int<lower=1> n_probes;
  int<lower=0, upper=n_probes> n_testlets;  // all the probes, or none
  int<lower=0, upper=n_testlets> n_sloped;
  array[n_sloped] int<lower=1, upper=n_testlets> sloped;  // the probes with a discrimination
  int<lower=1> n_sets;
  int<lower=1> n_patterns;
  int<lower=1> n_persons;
  int<lower=8> n_points;
  vector[n_points] lattice;

  matrix[n_terms, n_terms - 1] term_basis;  // orthonormal columns that each sum to zero
  array[n_offerings] int<lower=1, upper=n_items> item_of;
  array[n_offerings] int<lower=1, upper=n_terms> term_of;
  array[n_offerings] int<lower=0, upper=n_steps> step_of;
  array[n_offerings] int<lower=1, upper=n_probes> probe_of;
  vector[n_offerings] offering_total;  // the sum of each offering's scores
  vector[n_steps] middle_total;  // how often a partial-credit item scored 1
  array[n_sets + 1] int<lower=1> set_start;
  array[set_start[n_sets + 1] - 1] int<lower=1, upper=n_offerings> set_item;
  array[n_probes + 1] int<lower=1, upper=n_patterns + 1> probe_start;
  array[n_patterns] int<lower=1, upper=n_sets> pattern_set;
  array[n_patterns] int<lower=0> pattern_score;
  array[n_persons + 1] int<lower=1> person_start;
  array[person_start[n_persons + 1] - 1] int<lower=1, upper=n_patterns> person_pattern;

  real<lower=0> b0_sd;
  real<lower=0> sigma_b_rate;
  real<lower=0> sd_person_rate;
  real<lower=0> sd_testlet_scale;
  real<lower=0> step_sd;
  real<lower=0> discrimination_sd;
  real<lower=0> term_mean_sd;

  // Roughly, the log likelihood's slope in easiness is
  // rough_pull * [1, term_contrast, step] - rough_information * easiness.
  matrix[n_items, n_items] rough_information;
  matrix[n_items, n_terms + n_steps] rough_pull;
  vector<lower=0>[n_testlets] testlet_variance_se;

  int<lower=0, upper=1> fused;  // 0 runs the plain definition, to test the kernel against
}
transformed data {
  // Along these axes the items are independent, whatever sigma_b is.
  tuple(matrix[n_items, n_items], vector[n_items]) eigen = eigendecompose_sym(rough_information);
  matrix[n_items, n_items] axes = eigen.1;
  vector[n_items] information = fmax(eigen.2, 0);
  matrix[n_items, n_terms + n_steps] pull = axes' * rough_pull;
  vector[n_items] ones = axes' * ones_vector(n_items);
}
parameters {
  real item_mean;
  real<lower=0> sigma_b;
  real<lower=0> sd_person;
  vector[n_testlets] testlet_raw;
  vector[n_sloped] log_probe_sd;  // the SD of a sloped probe's log odds, which its scores fix well
  vector[n_terms - 1] term_contrast;
  vector[n_steps] step;
  vector[n_items] item_raw;
}
transformed parameters {
  real b0;
  vector[n_items] b;
  vector[n_testlets] sd_testlet;
  vector[n_sloped] discrimination;
  vector[n_terms] term_mean = zeros_vector(n_terms);
  real lprior;
  if (n_terms > 1) {
    term_mean = term_basis * term_contrast;
  }
  {
    // Centred along an axis that many scores bear on, non-centred along one that few do.
    vector[n_items] variance = inv(information + inv_square(sigma_b));
    vector[n_items] pulled = pull * append_row(1, append_row(term_contrast, step))
                             + ones * (item_mean / square(sigma_b));
    vector[n_items] easiness = axes * (sqrt(variance) .* item_raw + variance .* pulled);
    b0 = mean(easiness);
    b = b0 - easiness;
    jacobian += 0.5 * sum(log(variance));

    // The raw value is linear in a large variance, and logarithmic in a small SD.
    vector[n_testlets] s = log1p_exp(testlet_raw);
    sd_testlet = s .* sqrt(testlet_variance_se ./ (1 + s));
    jacobian += sum(log_inv_logit(testlet_raw) + log(2 + s) - 1.5 * log1p(s));

    // A sloped probe's variance has a long tail, so for it that value is log(1 + variance).
    vector[n_sloped] root = sd_testlet[sloped];
    sd_testlet[sloped] = sqrt(expm1(square(root)));
    jacobian += sum(log(root ./ sd_testlet[sloped]) + square(root));
  }
  discrimination = exp(log_probe_sd) ./ sqrt(square(sd_person) + square(sd_testlet[sloped]));
  {
    // A testlet SD's prior is on the scale of the probe's log odds.
    vector[n_testlets] in_log_odds = sd_testlet;
    in_log_odds[sloped] = discrimination .* sd_testlet[sloped];
    lprior = normal_lpdf(in_log_odds | 0, sd_testlet_scale);
    jacobian += sum(log(discrimination));
  }
  lprior += normal_lpdf(b0 | 0, b0_sd) + exponential_lpdf(sigma_b | sigma_b_rate)
            + exponential_lpdf(sd_person | sd_person_rate) + normal_lpdf(step | 0, step_sd)
            + normal_lpdf(term_contrast | 0, term_mean_sd);
  if (n_sloped) {
    lprior += normal_lpdf(log(discrimination) | 0, discrimination_sd);
  }
}
model {
  vector[n_items] easiness = b0 - b;
  vector[n_probes] slope = ones_vector(n_probes);
  slope[sloped] = discrimination;
  vector[n_offerings] offered = easiness[item_of] + slope[probe_of] .* term_mean[term_of];
  vector[n_points] theta_weight = lattice_normal(sd_person, lattice);
  matrix[n_points, n_testlets] testlet_weight;
  for (probe in 1:n_testlets) {
    testlet_weight[:, probe] = lattice_normal(sd_testlet[probe], lattice);
  }

  target += lprior;
  // With item_mean integrated out, this is the prior of mean-centred normal difficulties.
  target += normal_lpdf(easiness | item_mean, sigma_b);
  target += dot_product(offering_total, offered) + dot_product(middle_total, step);
  if (fused) {
    target += a2_marginal_fused(offered, step, slope, theta_weight, testlet_weight, lattice,
                                step_of, probe_of, set_start, set_item, probe_start, pattern_set,
                                pattern_score, person_start, person_pattern);
  } else {
    target += a2_marginal(offered, step, slope, theta_weight, testlet_weight, lattice,
                          step_of, probe_of, set_start, set_item, probe_start, pattern_set,
                          pattern_score, person_start, person_pattern);
  }
}
