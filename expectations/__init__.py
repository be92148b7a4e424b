"""Great Expectations suites, built from the policy and the column declarations."""
