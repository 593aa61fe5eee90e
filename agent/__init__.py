"""Policies, critics and learners: arrays in, arrays out."""
