"""The one test that reaches IBM. It spends about 3 QPU seconds, so it runs only on request."""

import os

import pytest

import qwitlab

BACKEND = os.environ.get("QWITLAB_SMOKE_BACKEND")


@pytest.mark.skipif(not BACKEND, reason="set QWITLAB_SMOKE_BACKEND=ibm_least_busy to pay for it")
def test_w4_is_certified_on_a_device():
    result = qwitlab.measure("w4", BACKEND, max_qpu_seconds=15)
    assert result.verdict == "genuine"
    assert qwitlab.analyse(result.run) == result
