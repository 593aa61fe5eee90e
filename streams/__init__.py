"""The service: events, windows, rewards and the engine, which does no I/O."""
