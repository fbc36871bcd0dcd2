"""From what the user names to a device."""

from os import PathLike
from pathlib import Path
from typing import TypeAlias

from qiskit.providers import BackendV2

from qwitlab.backends.device import Device
from qwitlab.backends.external import External
from qwitlab.backends.simulator import Simulator
from qwitlab.backends.snapshots import from_properties, read_snapshot, snapshot_files
from qwitlab.formats.files import is_file_name
from qwitlab.formats.profile import read_profile
from qwitlab.model.calibration import Calibration
from qwitlab.model.errors import InputError, unknown_name
from qwitlab.model.limits import MAX_SIMULATED_QUBITS, require_at_most

BackendLike: TypeAlias = str | PathLike[str] | BackendV2


def profile_files() -> dict[str, Path]:
    """Map each bundled profile's name to its file."""
    here = Path(__file__).parent
    # A wheel holds a copy of the repository's backends/ folder.
    folder = here / "profiles" if (here / "profiles").is_dir() else here.parents[1] / "backends"
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def load_backend(backend: BackendLike, num_qubits: int) -> Device:
    """Return the device for a name, a TOML profile or a ``BackendV2``."""
    if isinstance(backend, BackendV2):
        module = type(backend).__module__
        if module.startswith("qiskit_ibm_runtime.fake_provider"):
            # Its own run method spends seconds a job on the noise of unused qubits.
            calibration = from_properties(backend.properties().to_dict(), backend.dt)
            return _simulator(backend.name, calibration, num_qubits)
        if module.startswith("qiskit_ibm_runtime"):
            raise _no_hardware(backend.name)
        return External(backend)
    if not isinstance(backend, str | PathLike):
        raise InputError(
            f"a backend must be a name, a TOML file or a BackendV2, not {type(backend).__name__}."
        )
    if is_file_name(backend):
        return _simulator(Path(backend).name, read_profile(Path(backend), num_qubits), num_qubits)
    name = str(backend).strip().lower()
    if name in (profiles := profile_files()):
        return _simulator(name, read_profile(profiles[name], num_qubits), num_qubits)
    if name in (snapshots := snapshot_files()):
        return _simulator(name, read_snapshot(snapshots[name]), num_qubits)
    if name.startswith("ibm_"):
        raise _no_hardware(name)
    raise unknown_name("backend", str(backend), [*profiles, *snapshots])


def _simulator(name: str, calibration: Calibration, num_qubits: int) -> Simulator:
    require_at_most(num_qubits, MAX_SIMULATED_QUBITS, "qubits to simulate")
    return Simulator(name, calibration)


def _no_hardware(name: str) -> InputError:
    return InputError(
        f"{name} is IBM hardware, to which this version cannot submit. To simulate a device from "
        "its calibration, use a fake_ backend. See: qwitlab list backends"
    )
