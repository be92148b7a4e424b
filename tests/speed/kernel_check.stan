// The fused functions beside their plain definitions, with every argument a parameter.
functions {
  #include functions/fused_persons.stan
  #include functions/plain_persons.stan
}
data {
  int<lower=0, upper=1> fused;
  int<lower=0, upper=1> joint;
  int n_shapes, n_persons, n_traits, n_shifts, n_runs, n_rows;
  matrix[n_persons, n_traits] information, pull;
  matrix[n_persons, n_shifts] loading;
  array[n_shifts] int shift_trait;
  array[n_runs] int run_end, run_trait, run_exact;
  array[n_rows] int person;
  vector[n_rows] log_lower, log_upper, score;
}
parameters {
  vector[n_runs] intensity, sigma;
  vector[joint * n_runs] easiness;
  matrix[4, n_shapes] shape;
  vector[n_shifts] shift;
  matrix[n_traits, n_traits] root;
  matrix[n_persons, n_traits] z;
}
model {
  matrix[n_traits, n_traits] precision = tcrossprod(root);
  if (fused) {
    target += persons_log_density(z, precision, shift, information, pull, loading, shift_trait,
                                  intensity, sigma, easiness, shape, run_end, run_trait,
                                  run_exact, person, log_lower, log_upper, score);
  } else {
    target += plain_persons_log_density(z, precision, shift, information, pull, loading,
                                        shift_trait, intensity, sigma, easiness, shape, run_end,
                                        run_trait, run_exact, person, log_lower, log_upper, score);
  }
}
