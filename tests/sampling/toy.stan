// A quick posterior, or on request one that no sampler can explore.
data {
  int<lower=0, upper=1> two_modes;
  real cliff;
  matrix[2, 3] centre;
}
parameters {
  real mu;
  simplex[3] weights;
  matrix[2, 3] person;
}
model {
  (two_modes ? abs(mu) - 100 : mu - 3) ~ normal(0, 2);
  if (mu > cliff) {
    target += -1e6 * (mu - cliff);
  }
  to_vector(person - centre) ~ normal(0, 0.5);
}
generated quantities {
  real lprior = -square(mu);
}
