"""Commands about witnesses."""

from typing import Any

import click

import qwitlab
from qwitlab.cli import options as shared
from qwitlab.cli.data import label_order
from qwitlab.cli.shell import command


@command("audit")
@click.argument("witness")
@shared.target
@click.option("--seed", default=0, help="For the search for the worst states.")
@click.option("--out", metavar="FILE", help="Save the witness with its certificate, as JSON.")
def _audit(**options: Any) -> Any:
    """Prove a witness's bounds, and find states that attain them."""
    return qwitlab.audit(**options)


@command("design")
@click.option(
    "--target", required=True, metavar="STATE", help="A name, OpenQASM file or .npy vector."
)
@click.option("--out", required=True, metavar="FILE", help="The new JSON file.")
@click.option("--method", default="optimal", metavar="optimal|svm|fidelity")
@click.option("--terms", type=int, metavar="K", help="At most K Pauli terms, identity included.")
@click.option("--settings", type=int, metavar="K", help="At most K settings, along any directions.")
@click.option("--for-counts", metavar="FILE", help="Keep to this counts file's settings.")
@label_order
@click.option("--white-noise", type=float, metavar="P", help="Minimise the shots at this noise.")
@click.option("--backend", metavar="NAME|FILE", help="Minimise the shots on this backend.")
@click.option("--features", metavar="XX,ZZ,…", help="SVM: use only these terms.")
@click.option("--cutoff", type=float, help="SVM: drop smaller coefficients.")
@click.option(
    "--min-tolerance", type=float, help="Keep this tolerance while saving shots (SVM: terms)."
)
@click.option("--single-pass", is_flag=True, help="SVM: train once, as the paper does.")
@click.option("--optimiser", is_flag=True, help="SVM: compare with the TensorFlow optimiser.")
@shared.alpha
@click.option("--seed", default=0, help="For the searches and the training data.")
@shared.workers
@shared.scheduler
def _design(features: str | None, **options: Any) -> Any:
    """Derive a proven witness for a target state."""
    labels = None if features is None else features.replace(",", " ").split()
    return qwitlab.design_witness(features=labels, **options)


@command("list")
@click.argument("kind", required=False, metavar="[witnesses|states|backends]")
def _list(**options: Any) -> Any:
    """Show the witnesses, states and backends."""
    return qwitlab.catalogue(**options)
