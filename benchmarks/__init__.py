"""Measurements of the service beside its peers. They need the `dev` extra and Java."""
