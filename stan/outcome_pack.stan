// The joint measurement model of PAT scores and teacher ratings, with attainment integrated out.
//
//   eta    ~ normal(mu[year level], sigma_eta)
//   PAT    ~ normal(eta + delta[type], sqrt(sigma_pat^2 + sigma_time^2 * distance^2 + se^2))
//   rating ~ ordered_logistic(alpha[year level] + lambda * (eta - origin) / unit, tau)
//
// Children with the same evidence form one pattern, which is evaluated once and weighted.
functions {
  // Log probability of each rating, whose linear predictor is normal(location, scale) and whose
  // category lies between two thresholds. The product form keeps its precision in both tails.
  vector rating_log_probability(vector location, vector scale, vector below, vector above,
                                vector nodes, vector weights) {
    matrix[2, rows(nodes)] basis = append_row(ones_row_vector(rows(nodes)), nodes');
    return log((inv_logit(append_col(location - below, scale) * basis)
                .* inv_logit(append_col(above - location, -scale) * basis)) * weights)
           + log1m_exp(below - above);
  }
}
data {
  int<lower=1> n_levels;
  int<lower=1> n_types;                      // the reference type is first
  int<lower=2> n_categories;
  int<lower=0, upper=n_levels> n_rated_levels;
  array[n_rated_levels] int<lower=1, upper=n_levels> rated_levels;
  int<lower=0, upper=1> shared_intercept;

  // Patterns come in three runs: PAT only, both, rating only.
  int<lower=0> n_pat_only;
  int<lower=0> n_both;
  int<lower=0> n_rating_only;
  array[n_pat_only + n_both + n_rating_only] int<lower=1, upper=n_levels> level;
  vector<lower=1>[n_pat_only + n_both + n_rating_only] children;
  array[n_both + n_rating_only] int<lower=1, upper=n_categories> rating;

  // The PAT records of pattern p run from first_record[p] to first_record[p + 1] - 1.
  int<lower=1> n_records;
  array[n_pat_only + n_both + 1] int<lower=1> first_record;
  array[n_records] int<lower=1, upper=n_types> type;
  vector[n_records] score;
  vector<lower=0>[n_records] se;
  vector<lower=0>[n_records] distance;       // in units of 100 days

  vector[n_levels] norm_mean;
  vector<lower=0>[n_levels] norm_sd;
  vector[n_levels] origin;
  vector<lower=0>[n_levels] unit;

  // Quadrature rules for a standard normal. PAT narrows eta, so the short rule serves after it.
  int<lower=1> n_short;
  vector[n_short] short_nodes;
  vector[n_short] short_weights;
  int<lower=1> n_long;
  vector[n_long] long_nodes;
  vector[n_long] long_weights;

  // Priors. Those on the PAT scale are in norm SDs.
  real<lower=0> mean_sd;
  real<lower=0> sigma_pat_median;
  real<lower=0> log_sigma_sd;
  real<lower=0> sigma_time_sd;
  real<lower=0> delta_sd;
  real<lower=0> lambda_sd;
  real<lower=0> tau_sd;
  real<lower=0> alpha_sd;
}
transformed data {
  real s = mean(norm_sd);
  int n_pat = n_pat_only + n_both;
  int rated = n_rated_levels > 0;
  int n_alpha = shared_intercept || !rated ? 0 : n_rated_levels - 1;
  int n_tau = rated * (n_categories - 1);
  array[n_records] int record = linspaced_int_array(n_records, 1, n_records);
  vector[n_records] ones = ones_vector(n_records);
  real mean_square_distance = mean(square(distance));

  array[n_records] int record_level;
  vector[n_records] record_children;
  matrix[n_levels, n_types] type_mix = rep_matrix(0, n_levels, n_types);
  for (p in 1:n_pat) {
    for (r in first_record[p]:(first_record[p + 1] - 1)) {
      record_level[r] = level[p];
      record_children[r] = children[p];
      type_mix[level[p], type[r]] += children[p];
    }
  }
  for (y in 1:n_levels) {
    type_mix[y] /= fmax(sum(type_mix[y]), 1);
  }

  vector[n_categories] received = zeros_vector(n_categories);
  for (p in 1:size(rating)) {
    received[rating[p]] += children[n_pat_only + p];
  }
  int commonest = sort_indices_desc(received)[1];
}
parameters {
  // The sampler moves in what the data measure directly, where the posterior is nearly spherical.
  vector[n_levels] mean_score;               // mean PAT less the norm, in norm SDs
  vector[n_types - 1] type_offset;           // in norm SDs
  real log_score_sd;                         // of PAT scores, beyond their se, in norm SDs
  real log_pat_ratio;                        // sigma_pat over sigma_eta
  // These two have half-normal priors, which are a wall on the log scale but not under softplus.
  real soft_time_ratio;                      // sigma_time over sigma_eta
  vector[rated] soft_slope;                  // of the rating on noisy PAT
  vector[n_alpha] level_shift;               // in mean rating, against the first rated level
  vector[n_tau] category_log_odds;           // against the commonest, so an unused one is harmless
}
transformed parameters {
  vector[n_types] delta = append_row(0, s * type_offset);
  vector[n_levels] mu = norm_mean + norm_sd .* mean_score - type_mix * delta;
  real time_ratio = 0.1 * log1p_exp(soft_time_ratio);
  real inflation = 1 + exp(2 * log_pat_ratio) + mean_square_distance * square(time_ratio);
  real sigma_eta = s * exp(log_score_sd) / sqrt(inflation);
  real sigma_pat = sigma_eta * exp(log_pat_ratio);
  real sigma_time = sigma_eta * time_ratio;
  // Noisier PAT means a steeper lambda. This power follows that ridge near lambda = 2; any other
  // gives the same posterior, more slowly.
  real attenuation = inflation ^ 1.75;
  real lambda = attenuation * sum(log1p_exp(soft_slope));
  vector[n_levels] alpha = zeros_vector(n_levels);
  vector[n_categories - 1] tau = zeros_vector(n_categories - 1);
  real log_jacobian = 2 * log(sigma_eta) + log(sigma_pat) + log_inv_logit(soft_time_ratio);
  real lprior = normal_lpdf(mu | norm_mean, mean_sd * norm_sd)
                + normal_lpdf(s * type_offset | 0, delta_sd * s)
                + lognormal_lpdf(sigma_eta | log(s), log_sigma_sd)
                + lognormal_lpdf(sigma_pat | log(sigma_pat_median * s), log_sigma_sd)
                + normal_lpdf(sigma_time | 0, sigma_time_sd * s);
  if (rated) {
    int first = rated_levels[1];
    array[n_alpha] int others = tail(rated_levels, n_alpha);
    vector[n_levels] typical = lambda * (mu - origin) ./ unit;
    // Attainment widens the rating's logistic noise, of variance pi^2 / 3, by this factor.
    real widening = sqrt(1 + 3 * square(lambda * sigma_eta / (s * pi())));
    vector[n_categories] log_share = log_softmax(
      append_row(append_row(head(category_log_odds, commonest - 1), 0),
                 tail(category_log_odds, n_categories - commonest)));
    for (k in 1:n_tau) {
      real log_up_to = log_sum_exp(log_share[:k]);
      real log_beyond = log_sum_exp(log_share[(k + 1):]);
      tau[k] = typical[first] + widening * (log_up_to - log_beyond);
      log_jacobian -= log_up_to + log_beyond;
    }
    alpha[others] = widening * level_shift - typical[others] + typical[first];
    log_jacobian += sum(log_share) + (n_tau + n_alpha) * log(widening)
                    + log(attenuation) + log_inv_logit(soft_slope[1]);
    lprior += normal_lpdf(lambda | 0, lambda_sd) + normal_lpdf(tau | 0, tau_sd)
              + normal_lpdf(alpha[others] | 0, alpha_sd);
  }
}
model {
  // PAT is conjugate: it leaves eta normal, `shift` from its year level's mean.
  vector[n_records] precision = inv(square(sigma_pat) + square(sigma_time) * square(distance)
                                    + square(se));
  vector[n_records] residual = score - delta[type] - mu[record_level];
  vector[n_records] pull = precision .* residual;
  vector[n_pat] total_pull = csr_matrix_times_vector(n_pat, n_records, ones, record,
                                                     first_record, pull);
  vector[n_pat] eta_variance = inv(inv_square(sigma_eta)
                                   + csr_matrix_times_vector(n_pat, n_records, ones, record,
                                                             first_record, precision));
  vector[n_pat] shift = eta_variance .* total_pull;

  target += lprior + log_jacobian;
  target += 0.5 * dot_product(record_children, log(precision) - pull .* residual);
  target += 0.5 * dot_product(children[:n_pat], shift .* total_pull + log(eta_variance))
            - sum(children[:n_pat]) * log(sigma_eta);

  // No predictor comes near 1000 logits, so the end categories are open.
  vector[n_categories] below = append_row(-1000, tau);
  vector[n_categories] above = append_row(tau, 1000);
  vector[n_levels] steepness = lambda ./ unit;
  vector[n_levels] location = alpha + steepness .* (mu - origin);
  if (n_both > 0) {
    array[n_both] int y = level[(n_pat_only + 1):n_pat];
    array[n_both] int k = rating[:n_both];
    target += dot_product(
      children[(n_pat_only + 1):n_pat],
      rating_log_probability(location[y] + steepness[y] .* tail(shift, n_both),
                             steepness[y] .* sqrt(tail(eta_variance, n_both)),
                             below[k], above[k], short_nodes, short_weights));
  }
  if (n_rating_only > 0) {
    array[n_rating_only] int y = tail(level, n_rating_only);
    array[n_rating_only] int k = tail(rating, n_rating_only);
    target += dot_product(
      tail(children, n_rating_only),
      rating_log_probability(location[y], steepness[y] * sigma_eta,
                             below[k], above[k], long_nodes, long_weights));
  }
}
