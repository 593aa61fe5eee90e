"""Critics: each learns from a batch, then says which way the policy should move."""
