"""A streaming agent that prices and dispatches deliveries, and learns while it runs."""
