"""What everything stands on: table declarations, the policy, file readers and the store."""
