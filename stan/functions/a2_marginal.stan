/**
 * Weights of Normal(0, sd) on an evenly spaced lattice whose point Q %/% 2 + 1, of Q, is 0.
 *
 * Sums over a lattice converge very fast while sd exceeds the spacing. Below that, the sampled
 * density has too little variance, and the shortfall is moved to the neighbouring points, so
 * the variance stays exact right down to sd = 0.
 */
vector lattice_normal(real sd, data vector lattice) {
  int Q = rows(lattice);
  real spacing = lattice[2] - lattice[1];
  // The floor keeps products of weights clear of subnormal numbers, which are slow.
  vector[Q] weight = softmax(fmax(square(lattice) * (-0.5 / square(sd)), -150));
  if (sd >= spacing) {
    return weight;
  }
  real moved = fdim(square(sd), dot_product(weight, square(lattice))) / (2 * square(spacing));
  return (1 - 2 * moved) * weight
         + moved * (append_row(weight[2:Q], 0) + append_row(0, weight[1:(Q - 1)]));
}

/**
 * A2's log likelihood with theta and the testlet effects summed out, less the terms that are
 * linear in the item parameters. This is the definition that a2_marginal.hpp speeds up.
 *
 * At eta = theta + testlet effect, let x = slope * eta + easiness. A binary item's scores 0 and 1
 * have odds 1 : exp(x), and a partial-credit item's 0, 1 and 2 have 1 : exp(x + step) : exp(2x).
 * So a child's rows in a probe depend on eta only through a pattern: the set of items scored,
 * and the total score.
 *
 * @param slope each probe's discrimination
 * @param theta_weight the population of theta on the lattice
 * @param testlet_weight a column of weights for each probe; no columns if there are no testlets
 * @param step_of each item's place in `step`, or 0 for a binary item
 * @param set_start, set_item the items of each set, as a ragged array
 * @param probe_start where each probe's patterns begin
 * @param person_start, person_pattern the patterns of each person, as a ragged array
 */
real a2_marginal(vector easiness, vector step, vector slope, vector theta_weight,
                 matrix testlet_weight, data vector lattice,
                 data array[] int step_of, data array[] int probe_of,
                 data array[] int set_start, data array[] int set_item,
                 data array[] int probe_start, data array[] int pattern_set,
                 data array[] int pattern_score,
                 data array[] int person_start, data array[] int person_pattern) {
  int Q = rows(lattice);
  array[rows(easiness)] vector[Q] log_total_odds;
  for (i in 1:rows(easiness)) {
    vector[Q] x = slope[probe_of[i]] * lattice + easiness[i];
    log_total_odds[i] = log1p(step_of[i] ? exp(x + step[step_of[i]]) + exp(2 * x) : exp(x));
  }

  array[size(pattern_set)] vector[Q] log_given_theta;
  for (probe in 1:(size(probe_start) - 1)) {
    for (p in probe_start[probe]:(probe_start[probe + 1] - 1)) {
      vector[Q] log_given_eta = pattern_score[p] * slope[probe] * lattice;
      for (k in set_start[pattern_set[p]]:(set_start[pattern_set[p] + 1] - 1)) {
        log_given_eta -= log_total_odds[set_item[k]];
      }
      log_given_theta[p] = log_given_eta;
      if (cols(testlet_weight)) {
        for (theta in 1:Q) {
          vector[Q] term = log(testlet_weight[:, probe]);
          for (effect in 1:Q) {
            // An eta past either end of the lattice is taken at that end.
            term[effect] += log_given_eta[min(max(theta + effect - Q %/% 2 - 1, 1), Q)];
          }
          log_given_theta[p, theta] = log_sum_exp(term);
        }
      }
    }
  }

  real total = 0;
  for (person in 1:(size(person_start) - 1)) {
    vector[Q] log_joint = log(theta_weight);
    for (k in person_start[person]:(person_start[person + 1] - 1)) {
      log_joint += log_given_theta[person_pattern[k]];
    }
    total += log_sum_exp(log_joint);
  }
  return total;
}
