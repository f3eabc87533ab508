"""Errors by what the caller should do next, with the server's words and none of gRPC's."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa
from pyarrow import flight


class Error(Exception):
    """A call to flightd failed."""


class InvalidError(Error, ValueError):
    """The request or the data is at fault: mend it."""


class NotFoundError(Error, LookupError):
    """There is no such dataset or version."""


class ConflictError(Error):
    """The dataset has changed in a way that rules the call out."""


class DeniedError(Error):
    """The token is missing or wrong, or does not allow this."""


class ExhaustedError(Error):
    """The server is out of memory, streams or disk: try later."""


class UnavailableError(Error):
    """The server or its store cannot be reached: try again."""


class CorruptError(Error):
    """Stored bytes are damaged: `flightd verify` names them."""


# pyarrow has no class for some status codes, and names them only in its text.
_BY_WORDS = {"precondition failed": ConflictError, "resource exhausted": ExhaustedError, "data loss": CorruptError}
_BY_CLASS = {
    flight.FlightUnavailableError: UnavailableError,
    flight.FlightUnauthenticatedError: DeniedError,
    flight.FlightUnauthorizedError: DeniedError,
    pa.ArrowKeyError: NotFoundError,
    pa.ArrowInvalid: InvalidError,
    pa.ArrowNotImplementedError: InvalidError,
}
_PREFIX = re.compile(r"^(?:Flight|gRPC) returned (.*?)(?: error)?,? (?:with|and) message: ")
_DEBRIS = re.compile(r"\. (?:gRPC client debug context|Client context|Detail): .*", re.DOTALL)


@contextmanager
def translated(uri: str) -> Iterator[None]:
    """Turns the failure of a Flight call into an Error."""
    try:
        yield
    except (pa.ArrowException, flight.FlightError) as error:
        text, kind = _DEBRIS.sub("", str(error)), _BY_CLASS.get(type(error), Error)
        if prefix := _PREFIX.match(text):
            text, kind = text[prefix.end() :], _BY_WORDS.get(prefix[1], kind)
        if text.startswith("failed to connect"):
            cause = text.rpartition(": ")[2]
            text = f"cannot reach {uri} ({cause}): check the address and TLS settings, and that `flightd serve` runs"
            if uri.startswith("grpc+tls"):
                text += "; a self-signed certificate needs tls_ca"
        raise kind(text) from None
