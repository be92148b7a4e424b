// T1b, T1c and J0 to J3.
//
//   log time ~ normal(beta0 + beta[item] - speed[person], sigma_rt), known only within bounds
//   score ~ bernoulli_logit(b0 + theta[person] - b[item] + gamma_rapid * rapid), if joint
//
// Persons and items are sampled in coordinates in which a normal approximation of their posterior
// is standard. The change of variables is exact: the data marked "approximation" alter how fast
// the chains mix, and never the posterior.
functions {
  #include functions/fused_persons.stan

  /** The Cholesky factor of a covariance, from SDs and partial correlations by pairs in order. */
  matrix covariance_factor(vector sd_trait, vector partial_cor) {
    int n_traits = rows(sd_trait);
    matrix[n_traits, n_traits] factor = rep_matrix(0, n_traits, n_traits);
    vector[n_traits] unexplained = sd_trait;
    int pair = 1;
    for (j in 1 : n_traits) {
      factor[j, j] = unexplained[j];
      for (i in (j + 1) : (rows(partial_cor) > 0 ? n_traits : 0)) {
        factor[i, j] = partial_cor[pair] * unexplained[i];
        unexplained[i] *= sqrt(1 - square(partial_cor[pair]));
        pair += 1;
      }
    }
    return factor;
  }
}
data {
  int<lower=0, upper=1> joint;
  int<lower=0, upper=joint> flagged;
  int<lower=1> n_persons;
  int<lower=2> n_items;
  int<lower=1> n_speeds;
  real<lower=0> b0_sd;
  real<lower=0> item_sd_rate;

  // A run of rows shares its item, its rapid flag, and whether its times are exact.
  int<lower=1> n_runs;
  int<lower=n_runs> n_rows;
  array[n_runs] int<lower=1, upper=n_rows> run_end;
  array[n_runs] int<lower=1, upper=n_items> run_item;
  array[n_runs] int<lower=1, upper=n_speeds> run_speed;
  array[n_runs] int<lower=0, upper=1> run_exact;
  array[n_runs] int<lower=0, upper=flagged> run_rapid;
  array[n_rows] int<lower=1, upper=n_persons> person;
  vector<lower=0>[n_rows] rt_lower;
  vector<lower=rt_lower>[n_rows] rt_upper;
  vector<lower=0, upper=1>[n_rows] score;

  // Approximation: a log likelihood of pull * x - information * x^2 / 2 for each trait and each
  // location. The locations are beta0 + beta, then, if joint, b0 - b.
  matrix<lower=0>[n_persons, joint + n_speeds] person_information;
  matrix[n_persons, joint + n_speeds] person_pull;
  vector<lower=0>[(1 + joint) * n_items] item_information;
  vector[(1 + joint) * n_items] item_pull;
  vector<lower=0>[(1 + joint) * n_items] item_rapid_information;

  // Approximation: the directions in which many items can move together, with persons following.
  int<lower=1> n_modes;
  matrix[n_modes, (1 + joint) * n_items] mode_direction;
  matrix[(1 + joint) * n_items, n_modes] mode_stretch;
  matrix[n_modes, (1 + joint) * n_items] mode_gauge;
  vector[n_modes] mode_origin;
  matrix[n_persons, n_modes] mode_loading;
  array[n_modes] int<lower=1, upper=joint + n_speeds> mode_trait;
}
transformed data {
  int n_traits = joint + n_speeds;
  int n_locations = (1 + joint) * n_items;
  int n_pairs = joint * ((n_traits * (n_traits - 1)) %/% 2);
  vector[n_rows] log_lower = log(rt_lower);
  vector[n_rows] log_upper = log(rt_upper);
  array[n_runs] int run_trait;
  for (r in 1 : n_runs) {
    run_trait[r] = joint + run_speed[r];
  }
  // LKJ(2) makes the partial correlations independent, with density (1 - r^2)^lkj_power
  // (Lewandowski, Kurowicka and Joe, 2009).
  vector[n_pairs] lkj_power;
  {
    int pair = 1;
    for (j in 1 : joint * n_traits) {
      for (i in (j + 1) : n_traits) {
        lkj_power[pair] = 1 + (n_traits - 1 - j) / 2.0;
        pair += 1;
      }
    }
  }
}
parameters {
  vector[1 + joint] item_mean;
  vector<lower=0.01>[1 + joint] item_sd;
  vector[flagged] gamma_rapid;
  vector<lower=0.05>[n_speeds] sigma_rt;
  vector<lower=0.01>[n_traits] sd_person;
  vector<lower=-1, upper=1>[n_pairs] partial_cor;
  vector[n_locations] z_item;
  matrix[n_persons, n_traits] z_person;
}
transformed parameters {
  vector[n_locations] location = z_item + mode_stretch * (mode_direction * z_item);
  vector[1 + joint] intercept = rep_vector(0, 1 + joint);
  // Drawing locations about a free mean, with the prior on their own mean, is the same model as
  // an intercept plus mean-centred item effects.
  real items_log_density = -n_items * sum(log(item_sd));
  for (side in 1 : (1 + joint)) {
    real prior_precision = inv_square(item_sd[side]);
    real prior_pull = item_mean[side] * prior_precision;
    real gamma = sum(gamma_rapid);
    for (i in ((side - 1) * n_items + 1) : (side * n_items)) {
      real spread = inv_sqrt(prior_precision + item_information[i]);
      real pull = prior_pull + item_pull[i] - gamma * item_rapid_information[i];
      location[i] = spread * (spread * pull + location[i]);
      items_log_density += log(spread)
                           - 0.5 * prior_precision * square(location[i] - item_mean[side]);
      intercept[side] += location[i] / n_items;
    }
  }
  vector[n_modes] shift = mode_gauge * location - mode_origin;
  matrix[n_traits, n_traits] factor = covariance_factor(sd_person, partial_cor);
  matrix[n_traits, n_traits] precision = chol2inv(factor);

  // Up to a constant: normal intercepts and gamma, exponential SDs, and LKJ(2) correlations.
  real lprior = -0.5 * square(intercept[1] - log(5)) - 0.5 * dot_self(gamma_rapid)
                - item_sd_rate * sum(item_sd) - sum(sigma_rt) - sum(sd_person);
  if (joint) {
    lprior -= 0.5 * square(intercept[2] / b0_sd);
  }
  for (pair in 1 : n_pairs) {
    lprior += log1m(square(partial_cor[pair]));
  }
}
model {
  vector[n_runs] intensity;
  vector[n_runs] sigma;
  vector[joint * n_runs] easiness;
  for (r in 1 : n_runs) {
    intensity[r] = location[run_item[r]];
    sigma[r] = sigma_rt[run_speed[r]];
    if (joint) {
      easiness[r] = location[n_items + run_item[r]];
      if (run_rapid[r]) {
        easiness[r] += gamma_rapid[1];
      }
    }
  }
  for (pair in 1 : n_pairs) {
    // What lprior leaves out: the Jacobian from partial correlations to correlations.
    target += (lkj_power[pair] - 1) * log1m(square(partial_cor[pair]));
  }
  for (k in 1 : n_traits) {
    target += -n_persons * log(factor[k, k]);
  }
  target += lprior + items_log_density;
  target += persons_log_density(z_person, precision, shift, person_information, person_pull,
                                mode_loading, mode_trait, intensity, sigma, easiness, run_end,
                                run_trait, run_exact, person, log_lower, log_upper, score);
}
generated quantities {
  vector[n_items] beta;
  vector[joint * n_items] b;
  for (i in 1 : n_items) {
    beta[i] = location[i] - intercept[1];
    if (joint) {
      b[i] = intercept[2] - location[n_items + i];
    }
  }
  matrix[n_traits, n_traits] cor;
  for (i in 1 : n_traits) {
    for (j in 1 : n_traits) {
      cor[i, j] = dot_product(factor[i], factor[j]) / (sd_person[i] * sd_person[j]);
    }
  }
  matrix[n_persons, n_traits] traits = person_traits(z_person, precision, shift, person_information,
                                                     person_pull, mode_loading, mode_trait);
}
