"""Every request that qwitlab makes to IBM Quantum, through IBM's own client."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace

from qiskit import QuantumCircuit
from qiskit_ibm_runtime import Batch, IBMBackend, QiskitRuntimeService, RuntimeJobV2, Sampler
from qiskit_ibm_runtime.exceptions import (
    RuntimeInvalidStateError,
    RuntimeJobFailureError,
    RuntimeJobMaxTimeoutError,
    RuntimeJobNotFound,
)
from qiskit_ibm_runtime.utils import validate_isa_circuits

from qwitlab.backends.ibm.account import connect, guarded, redact
from qwitlab.backends.ibm.device import Hardware
from qwitlab.backends.snapshots import from_properties
from qwitlab.model.calibration import Calibration
from qwitlab.model.errors import InputError, suggestion
from qwitlab.model.hardware import JobRecord, JobState, Order
from qwitlab.model.order import Array

LEAST_BUSY = "ibm_least_busy"

_STATES = {
    "INITIALIZING": JobState.QUEUED,
    "QUEUED": JobState.QUEUED,
    "RUNNING": JobState.RUNNING,
    "DONE": JobState.DONE,
    "ERROR": JobState.FAILED,
    "CANCELLED": JobState.CANCELLED,
}
_DECOUPLING = {"enable": True, "sequence_type": "XpXm", "skip_reset_qubits": True}


class Client:
    """One instance of one account. Any method may raise :class:`~.account.ServiceError`.

    Attributes:
        instance: A hash of the instance's CRN, which a run folder can keep and share.
    """

    def __init__(self, service: QiskitRuntimeService | None = None) -> None:
        self._service = connect(service)
        account = self._service.active_account()
        self._token, self._crn = account["token"], account["instance"]
        self.instance = hashlib.sha256(self._crn.encode()).hexdigest()[:16]
        self._backends: dict[str, IBMBackend] = {}
        self._jobs: dict[str, RuntimeJobV2] = {}

    def device(self, backend: str | IBMBackend, num_qubits: int) -> Hardware:
        """Return a device with its present calibration."""
        if not isinstance(backend, str) and getattr(backend, "_instance", self._crn) != self._crn:
            raise InputError(
                f"{backend.name} was taken from another instance than its service's own. Make "
                "the service with QiskitRuntimeService(instance=…) for the one that should pay."
            )
        name = backend if isinstance(backend, str) else backend.name
        with self._guard(f"load {name}"):
            if name == LEAST_BUSY:
                found = self._service.least_busy(min_num_qubits=num_qubits)
                name, self._backends[found.name] = found.name, found
            found = self._backend(name)
            calibration = from_properties(found.properties().to_dict(), found.dt)
            return Hardware(name, found.target, calibration, self)

    def prepare(
        self, name: str, circuits: Sequence[QuantumCircuit], layouts: Sequence[Sequence[int]]
    ) -> list[QuantumCircuit]:
        """Put circuits on their physical qubits, and refuse any that the device cannot run now.

        The Sampler itself would post them unchecked.
        """
        with self._guard(f"run these circuits on {name}"):
            backend = self._backend(name)
            native = [
                QuantumCircuit(backend.num_qubits, circuit.num_clbits).compose(circuit, layout)
                for circuit, layout in zip(circuits, layouts, strict=True)
            ]
            validate_isa_circuits(native, backend.target)
            for circuit in native:
                backend.check_faulty(circuit)
        return native

    @contextmanager
    def mode(self, name: str, num_jobs: int) -> Iterator[IBMBackend | Batch]:
        """Yield where to post: several jobs go in a Batch, so that they queue only once."""
        with self._guard(f"open a batch on {name}"):
            mode = self._backend(name) if num_jobs == 1 else Batch(self._backend(name))
        try:
            yield mode
        finally:
            if isinstance(mode, Batch):
                with self._guard("close the batch"):
                    mode.close()

    def post(
        self,
        mode: IBMBackend | Batch,
        order: Order,
        part: int,
        pubs: Sequence[tuple[QuantumCircuit, Array]],
        *,
        shots: int,
        max_seconds: int,
    ) -> JobRecord:
        """Post a job. Whether or not this returns, IBM may then hold several copies of it."""
        options = {
            "environment": {"job_tags": [order.tag, f"{order.tag}-{part}"]},
            "max_execution_time": max_seconds,
            "dynamical_decoupling": _DECOUPLING if order.dynamical_decoupling else {},
        }
        with self._guard("submit a job"):
            job = Sampler(mode=mode, options=options).run(pubs, shots=shots)
        self._jobs[job.job_id()] = job
        return JobRecord(job.job_id(), part, JobState.QUEUED)

    def find(self, order: Order) -> list[JobRecord]:
        """Return the run's jobs by their tags, oldest first. Their states are yet to be asked."""
        with self._guard("list the run's jobs"):
            jobs = self._service.jobs(
                limit=None, instance=self._crn, job_tags=[order.tag], descending=False
            )
        found = []
        for job in jobs:
            self._jobs.setdefault(job.job_id(), job)
            parts = (tag.partition(f"{order.tag}-")[2] for tag in job.tags or ())
            found += [
                JobRecord(job.job_id(), int(p), JobState.QUEUED) for p in parts if p.isdigit()
            ]
        return found

    def look_up(self, record: JobRecord) -> JobRecord:
        """Return the record with the job's present state."""
        with self._guard(f"look up job {record.id}"):
            try:
                status = self._job(record).status()
            except RuntimeJobNotFound:
                return replace(record, state=JobState.LOST, reason="IBM no longer has it")
            state, reason = _STATES.get(status, JobState.UNKNOWN), None
            if state is JobState.UNKNOWN:
                reason = f"IBM reports the state {status}, which its client does not know"
            elif state is JobState.FAILED:
                try:
                    self._job(record).result()
                except RuntimeJobMaxTimeoutError:
                    reason = "it reached its cap on QPU time; raise --max-qpu-seconds"
                except RuntimeJobFailureError as error:
                    reason = error.message.removeprefix("Unable to retrieve job result. ")
        return replace(record, state=state, reason=reason and redact(reason, self._token))

    def download(self, record: JobRecord) -> list[Array]:
        """Return each PUB's bits, shape (rows, shots, bits), or nothing if they cannot be read."""
        with self._guard(f"download job {record.id}"):
            try:
                result = self._job(record).result() or ()
                return [pub.join_data().to_bool_array(order="little") for pub in result]
            # A failed request is none of these, and is worth repeating.
            except (ValueError, TypeError, KeyError, AttributeError):
                return []

    def cancel(self, record: JobRecord) -> JobRecord:
        """Cancel a job, unless it has just ended, and return its new record."""
        with self._guard(f"cancel job {record.id}"):
            try:
                self._job(record).cancel()
            except RuntimeInvalidStateError:
                return self.look_up(record)
        return replace(record, state=JobState.CANCELLED, reason=None)

    def usage(self, record: JobRecord) -> float | None:
        """Return the QPU seconds charged, or None while IBM is still counting."""
        with self._guard(f"read the usage of job {record.id}"):
            usage = self._job(record).metrics().get("usage") or {}
        pending = usage.get("status", "pending") == "pending"
        return None if pending else usage.get("qpu_charge_time_seconds")

    def calibration(self, record: JobRecord) -> Calibration:
        """Return the device's calibration at the time when the job ran."""
        with self._guard(f"read the calibration of job {record.id}"):
            job = self._job(record)
            return from_properties(job.properties().to_dict(), job.backend().dt)

    def _backend(self, name: str) -> IBMBackend:
        if name not in self._backends:
            if not (found := self._service.backends(name)):
                known = [backend.name for backend in self._service.backends()]
                raise InputError(
                    f"this IBM instance has no device {name!r}.{suggestion(name, known)} It lists: "
                    f"{', '.join(known) or 'none, so IBM may be unreachable'}."
                )
            self._backends[name] = found[0]
        return self._backends[name]

    def _job(self, record: JobRecord) -> RuntimeJobV2:
        if record.id not in self._jobs:
            self._jobs[record.id] = self._service.job(record.id)
        return self._jobs[record.id]

    def _guard(self, action: str) -> AbstractContextManager[None]:
        return guarded(action, self._token)
