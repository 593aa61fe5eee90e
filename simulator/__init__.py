"""Logs, generators, and a market and a fleet that answer the engine."""
