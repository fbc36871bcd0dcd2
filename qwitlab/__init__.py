"""Certify genuine multipartite entanglement, with proven bounds.

Each name loads on first use, so that importing the package is instant.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from qwitlab import design as design
    from qwitlab.catalog.states import load_state as load_state
    from qwitlab.catalog.witnesses import load_witness as load_witness
    from qwitlab.catalog.witnesses import save_witness as save_witness
    from qwitlab.model.errors import InputError as InputError
    from qwitlab.model.errors import QwitlabError as QwitlabError
    from qwitlab.model.estimate import Verdict as Verdict
    from qwitlab.model.witness import Witness as Witness
    from qwitlab.reporting.result import Report as Report
    from qwitlab.results.audit import Audit as Audit
    from qwitlab.results.design import Design as Design
    from qwitlab.results.measurement import Measurement as Measurement
    from qwitlab.results.shot_plan import ShotPlan as ShotPlan
    from qwitlab.results.status import RunStatus as RunStatus
    from qwitlab.results.submission import Submission as Submission
    from qwitlab.results.sweep import Sweep as Sweep
    from qwitlab.results.verification import Verification as Verification
    from qwitlab.workflows.auditing import audit as audit
    from qwitlab.workflows.collecting import cancel as cancel
    from qwitlab.workflows.collecting import collect as collect
    from qwitlab.workflows.collecting import status as status
    from qwitlab.workflows.designing import design_witness as design_witness
    from qwitlab.workflows.exporting import export as export
    from qwitlab.workflows.importing import analyse as analyse
    from qwitlab.workflows.listing import catalogue as catalogue
    from qwitlab.workflows.measuring import measure as measure
    from qwitlab.workflows.reporting import report as report
    from qwitlab.workflows.shot_planning import plan as plan
    from qwitlab.workflows.submitting import resume as resume
    from qwitlab.workflows.submitting import submit as submit
    from qwitlab.workflows.sweeping import sweep as sweep
    from qwitlab.workflows.verifying import verify as verify

__version__ = "0.1.0"

_HOMES = {
    "verify": "workflows.verifying",
    "scan": "workflows.scanning",
    "Scan": "results.scan",
    "sweep": "workflows.sweeping",
    "Verification": "results.verification",
    "Sweep": "results.sweep",
    "design_witness": "workflows.designing",
    "export": "workflows.exporting",
    "plan": "workflows.shot_planning",
    "Design": "results.design",
    "ShotPlan": "results.shot_plan",
    "Audit": "results.audit",
    "InputError": "model.errors",
    "Measurement": "results.measurement",
    "QwitlabError": "model.errors",
    "Verdict": "model.estimate",
    "Witness": "model.witness",
    "analyse": "workflows.importing",
    "audit": "workflows.auditing",
    "catalogue": "workflows.listing",
    "load_state": "catalog.states",
    "load_witness": "catalog.witnesses",
    "measure": "workflows.measuring",
    "save_witness": "catalog.witnesses",
    "report": "workflows.reporting",
    "Report": "reporting.result",
    "submit": "workflows.submitting",
    "resume": "workflows.submitting",
    "status": "workflows.collecting",
    "collect": "workflows.collecting",
    "cancel": "workflows.collecting",
    "RunStatus": "results.status",
    "Submission": "results.submission",
}
__all__ = ["design", *_HOMES]


def __getattr__(name: str) -> Any:
    if name == "design":
        return import_module("qwitlab.design")
    if name not in _HOMES:
        raise AttributeError(f"module 'qwitlab' has no attribute {name!r}")
    return getattr(import_module(f"qwitlab.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
