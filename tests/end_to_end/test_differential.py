"""One random draw of each op, and a few random graphs, give what other implementations give."""

import sys

from tests.end_to_end.support import ROOT, run


def test_fixed_seed():
    run(sys.executable, "-m", "tests.differential", "--seed", "0", cwd=ROOT)
