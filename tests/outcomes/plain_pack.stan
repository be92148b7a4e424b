// The measurement model as printed, sampling each child's eta: a second opinion on the product's.
data {
  int N, R, M;
  array[N] int level;
  array[R] int tested;
  array[R] int type;
  vector[R] score, se, distance;
  array[M] int rated;
  array[M] int rating;
  vector[2] norm_mean;
  real s;
}
parameters {
  vector<offset=norm_mean, multiplier=s>[2] mu;
  real<lower=0> sigma_eta, sigma_pat, sigma_time, lambda;
  real delta, alpha;
  ordered[4] tau;
  vector<offset=norm_mean[level], multiplier=s>[N] eta;
}
transformed parameters {
  real lprior = normal_lpdf(mu | norm_mean, s) + lognormal_lpdf(sigma_eta | log(s), 0.3)
                + lognormal_lpdf(sigma_pat | log(0.3 * s), 0.3)
                + normal_lpdf(sigma_time | 0, 0.25 * s) + normal_lpdf(delta | 0, 0.4 * s)
                + normal_lpdf(lambda | 0, 3) + normal_lpdf(tau | 0, 5) + normal_lpdf(alpha | 0, 2);
}
model {
  target += lprior;
  eta ~ normal(mu[level], sigma_eta);
  for (r in 1:R) {
    score[r] ~ normal(eta[tested[r]] + (type[r] == 2) * delta,
                      sqrt(sigma_pat ^ 2 + (sigma_time * distance[r]) ^ 2 + se[r] ^ 2));
  }
  for (m in 1:M) {
    int y = level[rated[m]];
    rating[m] ~ ordered_logistic((y == 2) * alpha + lambda * (eta[rated[m]] - norm_mean[y]) / s, tau);
  }
}
