"""Readers for slot logs and package logs."""
