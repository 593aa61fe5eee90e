"""Failures that the user can act on. Each message is one line and names its cause."""


class InputError(ValueError):
    """A file, an option or a stored record cannot be used."""


class ServiceError(RuntimeError):
    """Kafka, Java or a worker did not do its part."""
