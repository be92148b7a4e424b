// T1b, T1c and J0 to J4.
//
//   log time = beta0 + beta[item] - speed[person] + residual, known only within bounds
//   score ~ bernoulli_logit(b0 + theta[person] - b[item] + gamma_rapid * rapid), if joint
//   a person's traits ~ multi_normal(term_mean[term], covariance)
//
// The residual is normal(0, sigma_rt), unless it is shaped, as in J4.
//
// Everything is sampled in coordinates in which a normal approximation of the posterior is
// standard. The change of variables is exact: the data marked "approximation" alter how fast the
// chains mix, and never the posterior.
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

  /** The mean and SD of sinh(t z) / t + a (cosh(t z) - 1) / q, for a standard normal z; q = t^2. */
  vector shaped_moments(real a, real q) {
    real centre = a * expm1(q / 2) / q;
    return [centre, sqrt(expm1(2 * q) / (2 * q) + square(a * expm1(q) / q) / 2)]';
  }
}
data {
  int<lower=0, upper=1> joint;
  int<lower=0, upper=joint> flagged;
  int<lower=0, upper=1> shaped;
  int<lower=1> n_persons;
  int<lower=2> n_items;
  int<lower=1> n_speeds;
  int<lower=1> n_terms;
  real<lower=0> b0_sd;
  real<lower=0> item_sd_rate;
  real<lower=0> term_mean_sd;
  vector[n_speeds] reference; // the expected log time at which a shaped residual's SD is sigma_rt

  // Orthonormal contrasts between each trait's terms. A row is a term and trait, terms fastest.
  int<lower=0> n_contrasts;
  matrix[n_terms * (joint + n_speeds), n_contrasts] contrasts;

  // A run of rows shares its item, its term, its rapid flag, and whether its times are exact.
  int<lower=1> n_runs;
  int<lower=n_runs> n_rows;
  array[n_runs] int<lower=1, upper=n_rows> run_end;
  array[n_runs] int<lower=1, upper=n_items> run_item;
  array[n_runs] int<lower=1, upper=n_terms> run_term;
  array[n_runs] int<lower=1, upper=n_speeds> run_speed;
  array[n_runs] int<lower=0, upper=1> run_exact;
  array[n_runs] int<lower=0, upper=flagged> run_rapid;
  array[n_rows] int<lower=1, upper=n_persons> person;
  vector<lower=0>[n_rows] rt_lower;
  vector<lower=rt_lower>[n_rows] rt_upper;
  vector<lower=0, upper=1>[n_rows] score;

  // Approximation: a log likelihood of pull * x - information * x^2 / 2 for each trait, less its
  // term's mean, and for each location. The locations are beta0 + beta, then, if joint, b0 - b.
  matrix<lower=0>[n_persons, joint + n_speeds] person_information;
  matrix[n_persons, joint + n_speeds] person_pull;
  vector<lower=0>[(1 + joint) * n_items] item_information;
  vector[(1 + joint) * n_items] item_pull;

  // Approximation: the centre and scale of the parameters that all persons share, and the
  // directions in which these move together.
  int<lower=1> n_shared;
  vector[n_shared] origin;
  vector<lower=0>[n_shared] scale;
  int<lower=1> n_modes;
  matrix[n_modes, n_shared] mode_direction;
  matrix[n_shared, n_modes] mode_stretch;

  // Approximation: how persons' pulls follow the shared parameters.
  int<lower=1> n_shifts;
  matrix[n_shifts, n_shared] shift_gauge;
  vector[n_shifts] shift_origin;
  matrix[n_persons, n_shifts] shift_loading;
  array[n_shifts] int<lower=1, upper=joint + n_speeds> shift_trait;
}
transformed data {
  int n_sides = 1 + joint;
  int n_traits = joint + n_speeds;
  int n_pairs = joint * ((n_traits * (n_traits - 1)) %/% 2);
  int n_shapes = shaped * n_speeds;
  // Where each block of the shared parameters starts, after the locations.
  int at_item_mean = n_sides * n_items + 1;
  int at_gamma = at_item_mean + n_sides;
  int at_contrast = at_gamma + flagged;
  int at_sigma = at_contrast + n_contrasts;
  int at_shape = at_sigma + n_speeds;
  int at_item_sd = at_shape + 3 * n_shapes;
  int at_sd_person = at_item_sd + n_sides;
  int at_pair = at_sd_person + n_traits;

  vector[n_rows] log_lower = log(rt_lower);
  vector[n_rows] log_upper = log(rt_upper);
  vector[n_runs] rapid = to_vector(run_rapid);
  array[n_runs] int run_trait, run_cell, run_easiness;
  for (r in 1 : n_runs) {
    run_trait[r] = joint + run_speed[r];
    run_cell[r] = (run_trait[r] - 1) * n_terms + run_term[r];
    run_easiness[r] = n_items + run_item[r];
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
  vector[n_shared] z_shared;
  matrix[n_persons, n_traits] z_person;
}
transformed parameters {
  vector[n_shared] shared
    = origin + scale .* (z_shared + mode_stretch * (mode_direction * z_shared));
  vector[flagged] gamma_rapid = shared[at_gamma : at_contrast - 1];
  vector[n_terms * n_traits] term_mean = rep_vector(0, n_terms * n_traits);
  if (n_contrasts > 0) {
    term_mean = contrasts * shared[at_contrast : at_sigma - 1];
  }
  vector[n_speeds] sigma_rt = 0.05 + exp(shared[at_sigma : at_shape - 1]);
  vector[n_shapes] skew = shared[at_shape : at_shape + n_shapes - 1];
  // Only its square matters. Sampling either sign leaves no wall at 0, where times are lognormal.
  vector[n_shapes] tail_weight = abs(shared[at_shape + n_shapes : at_shape + 2 * n_shapes - 1]);
  vector[n_shapes] spread_slope = shared[at_shape + 2 * n_shapes : at_item_sd - 1];
  vector[n_sides] item_sd = 0.01 + exp(shared[at_item_sd : at_sd_person - 1]);
  vector[n_traits] sd_person = 0.01 + exp(shared[at_sd_person : at_pair - 1]);
  vector[n_pairs] partial_cor = tanh(shared[at_pair : n_shared]);
  matrix[n_traits, n_traits] factor = covariance_factor(sd_person, partial_cor);
  matrix[n_traits, n_traits] precision = chol2inv(factor);

  // Drawing locations about a free mean, with the prior on their own mean, is the same model as
  // an intercept plus mean-centred item effects.
  vector[n_sides] intercept;
  real items_log_density = -n_items * sum(log(item_sd));
  for (side in 1 : n_sides) {
    int first = (side - 1) * n_items + 1;
    int last = side * n_items;
    real item_mean = shared[at_item_mean + side - 1];
    real prior_precision = inv_square(item_sd[side]);
    vector[n_items] spread = inv_sqrt(prior_precision + item_information[first : last]);
    vector[n_items] location
      = spread .* (spread .* (item_mean * prior_precision + item_pull[first : last])
                   + shared[first : last]);
    shared[first : last] = location;
    intercept[side] = mean(location);
    items_log_density += sum(log(spread)) - 0.5 * prior_precision * dot_self(location - item_mean);
  }
  vector[n_shifts] shift = shift_gauge * shared - shift_origin;

  // Up to a constant: normal intercepts, gamma, term means and shapes, exponential SDs, and
  // LKJ(2) correlations.
  real lprior = -0.5 * square(intercept[1] - log(5)) - 0.5 * dot_self(gamma_rapid)
                - 0.5 * dot_self(term_mean / term_mean_sd)
                - 0.5 * dot_self(shared[at_shape : at_item_sd - 1])
                - item_sd_rate * sum(item_sd) - sum(sigma_rt) - sum(sd_person)
                + sum(log1m(square(partial_cor)));
  if (joint) {
    lprior -= 0.5 * square(intercept[2] / b0_sd);
  }
}
model {
  vector[n_runs] intensity = shared[run_item] - term_mean[run_cell];
  vector[n_runs] sigma = sigma_rt[run_speed];
  vector[joint * n_runs] easiness;
  if (joint) {
    easiness = shared[run_easiness] + term_mean[run_term] + sum(gamma_rapid) * rapid;
  }
  matrix[4, n_shapes] shape;
  if (shaped) {
    vector[n_speeds] unit;
    for (f in 1 : n_speeds) {
      real squared_rate = square(skew[f]) + square(tail_weight[f]) + square(0.01);
      vector[2] moments = shaped_moments(skew[f], squared_rate);
      shape[ : , f] = [moments[1], skew[f], squared_rate, spread_slope[f]]';
      unit[f] = moments[2];
    }
    sigma .*= exp(spread_slope[run_speed] .* (intensity - reference[run_speed])) ./ unit[run_speed];
  }

  // Jacobians: of the SDs from their logs, and of the correlations from Fisher's z of the partials.
  target += sum(shared[at_sigma : at_shape - 1]) + sum(shared[at_item_sd : at_pair - 1]);
  target += sum(lkj_power .* log1m(square(partial_cor)));
  target += lprior + items_log_density - n_persons * sum(log(diagonal(factor)));
  target += persons_log_density(z_person, precision, shift, person_information, person_pull,
                                shift_loading, shift_trait, intensity, sigma, easiness, shape,
                                run_end, run_trait, run_exact, person, log_lower, log_upper, score);
}
generated quantities {
  vector[n_items] beta = shared[1 : n_items] - intercept[1];
  vector[joint * n_items] b;
  if (joint) {
    b = intercept[2] - shared[n_items + 1 : 2 * n_items];
  }
  matrix[n_traits, n_traits] cor = tcrossprod(diag_pre_multiply(inv(sd_person), factor));
}
