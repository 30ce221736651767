"""The text of docs/ops.md, from the registry of ops and the list of known failures."""

import json
import subprocess
import textwrap
import tomllib
from collections import Counter, defaultdict
from pathlib import Path

from tests.conformance import known_failures, official
from tests.conformance.known_failures import KnownFailure
from tests.models.layout import ONNXCONV, ROOT

PAGE = ROOT / "docs" / "ops.md"
SIGNATURES = ROOT / "core" / "import" / "signatures.json"
LEFT_OUT = Path(__file__).with_name("left_out.toml")

# The ops of this domain are made by rewrites, and appear in no model.
PRIVATE_DOMAIN = "onnxconv"
# This plugin only says what to export in place of its ops.
REFUSING_PLUGIN = "refused"

INTRODUCTION = """\
# Ops

<!-- Written by `./dev conformance --write-docs`. -->

Through generated, compiled code, these official tests pass:

{scores}
An op's tests are all those of both releases whose model uses it. An op that has no plugin but a
function body in the standard is expanded into other ops. `onnxconv ops` lists what your
installation has, and [a plugin](plugins.md) adds an op.
"""


def registered_ops() -> dict[str, tuple[str, str]]:
    """The opsets and the plugin of each op."""
    forms = defaultdict(list)
    for form in json.loads(subprocess.check_output([ONNXCONV, "ops", "--json"])):
        private = form["op"].startswith(f"{PRIVATE_DOMAIN}::")
        if form["built_in"] and not private and form["plugin"] != REFUSING_PLUGIN:
            forms[form["op"]].append(form)

    def sources(found: list[dict[str, str]]) -> str:
        names = [f"`{form['plugin']}`" if form["plugin"] else "function body" for form in found]
        return ", ".join(dict.fromkeys(names))

    return {
        op: (", ".join(form["opsets"] for form in found), sources(found))
        for op, found in forms.items()
    }


def left_out() -> dict[str, list[str]]:
    """ONNX Runtime's ops that we lack, by the reason."""
    groups = tomllib.loads(LEFT_OUT.read_text())["groups"]
    return {" ".join(group["reason"].split()): group["ops"] for group in groups}


def op_tables(tests: dict[str, Path], passes: dict[str, bool]) -> list[str]:
    used: Counter[str] = Counter()
    passed: Counter[str] = Counter()
    for name, folder in tests.items():
        ops = official.ops_of(folder)
        used.update(ops)
        passed.update(ops if passes[name] else ())

    standard = dict.fromkeys(json.loads(SIGNATURES.read_text())["ops"], ("", "none"))
    rows = defaultdict(list)
    for op, (opsets, plugin) in sorted((standard | registered_ops()).items()):
        domain, _, name = op.rpartition("::")
        score = f"{passed[op]} of {used[op]}" if used[op] else ""
        rows[domain or "ai.onnx"].append(f"| {name} | {opsets} | {plugin} | {score} |\n")
    header = "| op | opsets | plugin | tests that pass |\n|---|---|---|---|\n"
    return [f"## {domain}\n\n{header}{''.join(rows[domain])}" for domain in sorted(rows)]


def bullet(text: str) -> str:
    return textwrap.fill(f"- {text}", 100, subsequent_indent="  ", break_on_hyphens=False) + "\n"


def failure_list(known: dict[str, KnownFailure]) -> str:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for name, failure in known.items():
        counts[failure.reason][name.partition("/")[0]] += 1
    items = [
        bullet(f"{reason} ({', '.join(f'{n} of {release}' for release, n in each.items())})")
        for reason, each in counts.items()
    ]
    link = "[The list](../tests/conformance/known_failures.toml) names each test."
    return f"## The tests that fail\n\n{''.join(items)}\n{link}\n"


def left_out_list() -> str:
    items = [
        bullet(f"{', '.join(op.removeprefix('com.microsoft::') for op in ops)}: {reason}")
        for reason, ops in left_out().items()
    ]
    lead = "Of the ops that ONNX Runtime has for the CPU, these are not converted."
    return f"## Left out\n\n{lead}\n\n{''.join(items)}"


def text() -> str:
    """`./dev conformance` holds that just the known failures fail."""
    tests = official.all_tests()
    known = known_failures.load(tests, symbolic=False)
    passes = {name: name not in known for name in tests}
    scores = [
        bullet(f"ONNX {release}: {passed:,} of {total:,}")
        for release, (passed, total) in official.tally(passes).items()
    ]
    introduction = INTRODUCTION.format(scores="".join(scores))
    return "\n".join(
        [introduction, failure_list(known), *op_tables(tests, passes), left_out_list()]
    )
