"""Writes docs/ops.md from the registry of ops and the verdicts of the official tests."""

import json
import subprocess
import textwrap
from collections import Counter, defaultdict
from pathlib import Path

import onnx

from tests.conformance.known_failures import KnownFailure
from tests.conformance.official import ops_of, qualified
from tests.conformance.verify import Verdict
from tests.models.layout import ONNXCONV, ROOT

PAGE = ROOT / "docs" / "ops.md"

# The ops of this domain are made by rewrites, and appear in no model.
PRIVATE_DOMAIN = "onnxconv"

INTRODUCTION = """\
# Ops

<!-- Written by `./dev conformance --write-docs`. -->

{passed:,} of the {total:,} official tests of ONNX {version} pass through generated, compiled code.
An op's tests are all those whose model uses it. An op that has no plugin but a function body in the
standard is expanded into other ops. `onnxconv ops` lists what your installation has, and
[a plugin](plugins.md) adds an op.
"""


def registered_ops() -> dict[str, tuple[str, str]]:
    """The opsets and the plugin of each op."""
    forms = defaultdict(list)
    for form in json.loads(subprocess.check_output([ONNXCONV, "ops", "--json"])):
        if form["built_in"] and not form["op"].startswith(f"{PRIVATE_DOMAIN}::"):
            forms[form["op"]].append(form)
    return {
        op: (", ".join(form["opsets"] for form in found), f"`{found[0]['plugin']}`")
        for op, found in forms.items()
    }


def standard_ops() -> dict[str, tuple[str, str]]:
    """The same for each op of the standard, if no plugin had it."""
    ops = {}
    for schema in onnx.defs.get_all_schemas():
        has_body = schema.has_function or schema.has_context_dependent_function
        ops[qualified(schema.domain, schema.name)] = ("", "function body" if has_body else "none")
    return ops


def op_tables(tests: dict[str, Path], verdicts: dict[str, Verdict]) -> list[str]:
    used: Counter[str] = Counter()
    passed: Counter[str] = Counter()
    for name, folder in tests.items():
        ops = ops_of(folder)
        used.update(ops)
        passed.update(ops if verdicts[name].passed else ())

    rows = defaultdict(list)
    for op, (opsets, plugin) in sorted((standard_ops() | registered_ops()).items()):
        domain, _, name = op.rpartition("::")
        score = f"{passed[op]} of {used[op]}" if used[op] else ""
        rows[domain or "ai.onnx"].append(f"| {name} | {opsets} | {plugin} | {score} |\n")
    header = "| op | opsets | plugin | tests that pass |\n|---|---|---|---|\n"
    return [f"## {domain}\n\n{header}{''.join(rows[domain])}" for domain in sorted(rows)]


def failure_list(known: dict[str, KnownFailure]) -> str:
    counts = Counter(failure.reason for failure in known.values())
    items = [
        textwrap.fill(f"- {reason} ({count} tests)", 100, subsequent_indent="  ") + "\n"
        for reason, count in counts.items()
    ]
    link = "[The list](../tests/conformance/known_failures.toml) names each test."
    return f"## The tests that fail\n\n{''.join(items)}\n{link}\n"


def write(
    tests: dict[str, Path], verdicts: dict[str, Verdict], known: dict[str, KnownFailure]
) -> None:
    passed = sum(verdict.passed for verdict in verdicts.values())
    introduction = INTRODUCTION.format(passed=passed, total=len(tests), version=onnx.__version__)
    PAGE.write_text("\n".join([introduction, failure_list(known), *op_tables(tests, verdicts)]))
