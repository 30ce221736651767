"""What is written down about ops agrees with the plugins, and with the newest ONNX and runtime."""

import pytest

from tests import environments
from tests.conformance import ops_page
from tests.conformance.names import qualified
from tests.end_to_end.support import ROOT, run

LIST_KERNELS = """
from onnxruntime.capi._pybind_state import get_all_opkernel_def
for kernel in get_all_opkernel_def():
    if kernel.provider == "CPUExecutionProvider":
        print(kernel.domain, kernel.op_name, sep=":")
"""


@pytest.fixture(scope="module")
def newest():
    return environments.ensure_venv(environments.NEWEST)


def test_the_page_is_current():
    assert ops_page.PAGE.read_text() == ops_page.text(), "run ./dev conformance --write-docs"


def test_the_signatures_are_those_of_the_newest_release(newest):
    printed = run(newest, "-m", "tests.conformance.signatures", cwd=ROOT).stdout
    assert printed == ops_page.SIGNATURES.read_text()


def test_each_op_of_onnx_runtime_is_converted_or_has_a_reason(newest):
    lines = run(newest, "-c", LIST_KERNELS).stdout.split()
    theirs = {qualified(*line.split(":")) for line in lines}
    listed = {op for ops in ops_page.left_out().values() for op in ops}
    assert theirs - ops_page.registered_ops().keys() == listed
