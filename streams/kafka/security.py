"""TLS and SASL for aiokafka's clients, and what it means when they fail.

Secrets are read here, for each new client, and are held in no settings that could be printed.
"""

import logging
import os
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from aiokafka import errors

from streams.errors import InputError, ServiceError
from streams.kafka.settings import KEY_PASSWORD, SASL_PASSWORD, Connection

DENIALS = (
    errors.TopicAuthorizationFailedError,
    errors.GroupAuthorizationFailedError,
    errors.TransactionalIdAuthorizationFailed,
    errors.ClusterAuthorizationFailedError,
)


def arguments(connection: Connection) -> dict[str, Any]:
    protocol = "SSL" if connection.encrypted else "PLAINTEXT"
    found = {"security_protocol": protocol, "ssl_context": _context(connection)}
    if not connection.sasl_username:
        return found
    return found | {
        "security_protocol": f"SASL_{protocol}",
        "sasl_mechanism": connection.sasl_mechanism,
        "sasl_plain_username": connection.sasl_username,
        "sasl_plain_password": _password(connection),
    }


def _context(connection: Connection) -> ssl.SSLContext | None:
    """It verifies the broker's certificate and its name."""
    if not connection.encrypted:
        return None
    try:
        context = ssl.create_default_context(cafile=connection.tls_ca)
    except OSError as error:
        raise InputError(f"--tls-ca {connection.tls_ca}: {error.strerror}") from None
    if connection.tls_cert:
        try:
            password = os.environ.get(KEY_PASSWORD, "")
            context.load_cert_chain(connection.tls_cert, connection.tls_key, lambda: password)
        except OSError as error:
            raise InputError(
                f"--tls-cert and --tls-key cannot be loaded ({error.strerror}): both must be PEM,"
                f" and an encrypted key needs {KEY_PASSWORD}"
            ) from None
    return context


def _password(connection: Connection) -> str:
    path = connection.sasl_password_file
    try:
        password = path.read_text("utf-8-sig") if path else os.environ.get(SASL_PASSWORD, "")
    except (OSError, UnicodeError) as error:
        raise InputError(f"--sasl-password-file {path}: {type(error).__name__}") from None
    if not password.rstrip("\r\n"):
        raise InputError(
            f"--sasl-username needs a password: --sasl-password-file or {SASL_PASSWORD}"
        )
    return password.rstrip("\r\n")


def denied(error: BaseException) -> ServiceError:
    return ServiceError(
        f"Kafka denies access, for want of an ACL that docs/kubernetes.md lists: {error!r}"
    )


class Causes(logging.Handler):
    """aiokafka raises one error for every failure to connect, and only logs the reason."""

    last: BaseException | None = None

    def emit(self, record: logging.LogRecord) -> None:
        for part in record.args or ():
            if isinstance(part, BaseException):
                self.last = part

    @contextmanager
    def noted(self) -> Iterator[None]:
        logger = logging.getLogger("aiokafka")
        level, propagate = logger.level, logger.propagate
        logger.setLevel(logging.WARNING)
        logger.propagate = False
        logger.addHandler(self)
        try:
            yield
        finally:
            logger.removeHandler(self)
            logger.setLevel(level)
            logger.propagate = propagate

    def explain(self, connection: Connection) -> ServiceError:
        cause, broker = self.last, connection.broker
        if isinstance(cause, ssl.SSLCertVerificationError):
            said = (
                f"the certificate of {broker} is not trusted ({cause.verify_message}): see --tls-ca"
            )
        elif isinstance(cause, errors.SaslAuthenticationFailed):
            said = f"Kafka at {broker} refused the name or password of {connection.sasl_username!r}"
        elif isinstance(cause, errors.UnsupportedSaslMechanismError):
            said = f"Kafka at {broker} does not take --sasl-mechanism {connection.sasl_mechanism}"
        elif isinstance(cause, ssl.SSLError | ConnectionResetError | errors.KafkaError):
            said = (
                f"{broker} broke off the connection ({cause!r}): check that it wants the same of"
                " --tls, --tls-cert and --sasl-username as it was given"
            )
        else:
            said = f"no Kafka broker answers at {broker}"
        return ServiceError(said)
