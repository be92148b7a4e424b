// Defined in C++ by kernel/persons.hpp. plain_persons.stan gives the same function in Stan.
real persons_log_density(matrix z, matrix precision, vector shift, data matrix information,
                         data matrix pull, data matrix loading, array[] int shift_trait,
                         vector intensity, vector sigma, vector easiness, matrix shape,
                         array[] int run_end, array[] int run_trait, array[] int run_exact,
                         array[] int person, data vector log_lower, data vector log_upper,
                         data vector score);
