"""Learners: each turns one window's batch into a better policy."""
