"""The policy: every rule that a person may have to defend."""
