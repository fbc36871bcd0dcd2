"""The user's IBM account: find it, check it, and keep its API key out of every message."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from qiskit_ibm_runtime import QiskitRuntimeService
from qiskit_ibm_runtime.accounts import AccountManager, AccountNotFoundError

from qwitlab.model.errors import InputError, QwitlabError

_LOG = logging.getLogger("qwitlab")
_HOW = (
    "Set QISKIT_IBM_TOKEN to an IBM Cloud API key and QISKIT_IBM_INSTANCE to an instance's CRN, or "
    "save both with QiskitRuntimeService.save_account(token=…, instance=…)."
)


class ServiceError(QwitlabError):
    """A request to IBM failed.

    Attributes:
        status: The HTTP status, if IBM answered.
    """

    status: int | None = None


def connect(service: QiskitRuntimeService | None) -> QiskitRuntimeService:
    """Return the given service, or sign in to Qiskit's default account.

    Raises:
        InputError: If there is no account, or it names no instance. No request was made then.
    """
    if service is not None:
        if not isinstance(service, QiskitRuntimeService):
            raise InputError(
                f"service must be a QiskitRuntimeService, not {type(service).__name__}."
            )
        _require_instance(service.active_account().get("instance"))
        return service
    try:
        with guarded("read the saved IBM account", ""):
            try:
                account = AccountManager.get()
            except AccountNotFoundError:
                account = None
    except ServiceError as error:
        raise InputError(f"{error} {_HOW}") from None
    if account is None or not (isinstance(account.token, str) and account.token):
        raise InputError(
            f"no IBM Quantum account was found. {_HOW} To see a run's cost without one, use "
            "--dry-run with a fake_ backend."
        )
    _require_instance(account.instance)
    with guarded("sign in to IBM Quantum", account.token):
        return QiskitRuntimeService()


@contextmanager
def guarded(action: str, token: str) -> Iterator[None]:
    """Pass on the client's warnings and errors, without the API key that a reply may quote."""
    with warnings.catch_warnings(record=True) as caught:
        try:
            yield
        except QwitlabError:
            raise
        # The client lets through the exceptions of several libraries.
        except Exception as error:
            reason = str(getattr(error, "message", error)).rstrip(". ")
            failure = ServiceError(f"cannot {action}: {redact(reason, token)}.")
            failure.status = getattr(error.__context__, "status_code", None)
            raise failure from None
        finally:
            for text in dict.fromkeys(str(w.message) for w in caught if w.category is UserWarning):
                _LOG.warning("IBM: %s", redact(text, token))


def redact(text: str, token: str) -> str:
    """Return IBM's words without the key, on one line and cut to a readable length.

    >>> redact("bad key:  abc123", "abc123")
    'bad key: [API key]'
    """
    return " ".join((text.replace(token, "[API key]") if token else text).split())[:500]


def _require_instance(instance: str | None) -> None:
    if not instance or instance == "auto":
        raise InputError(
            "the IBM Quantum account names no instance, so IBM's client would pick one, and might "
            f"pick one that costs money. {_HOW}"
        )
