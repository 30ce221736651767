"""Prints core/import/signatures.json: what the installed ONNX says of each op's operands."""

import json
from collections import defaultdict
from typing import Any

import onnx
from onnx.defs import OpSchema

from tests.conformance.names import qualified


def presence(formal: OpSchema.FormalParameter) -> str:
    if formal.option == OpSchema.FormalParameterOption.Variadic:
        return "any" if formal.min_arity == 0 else "some"
    return "optional" if formal.option == OpSchema.FormalParameterOption.Optional else "one"


def describe(schema: OpSchema, type_sets: list[list[str]]) -> dict[str, Any]:
    inputs = []
    for formal in schema.inputs:
        if (types := sorted(formal.types)) not in type_sets:
            type_sets.append(types)
        group = formal.type_str if formal.is_homogeneous else ""
        inputs.append([formal.name, presence(formal), group, type_sets.index(types)])
    return {"since": schema.since_version, "outputs": schema.max_output, "inputs": inputs}


def main() -> None:
    forms = defaultdict(list)
    for schema in onnx.defs.get_all_schemas_with_history():
        forms[qualified(schema.domain, schema.name)].append(schema)
    type_sets: list[list[str]] = []
    ops = []
    for op, schemas in sorted(forms.items()):
        in_order = sorted(schemas, key=lambda schema: schema.since_version)
        lines = [json.dumps(describe(schema, type_sets)) for schema in in_order]
        ops.append(f' "{op}": [\n  ' + ",\n  ".join(lines) + "]")
    print(f'{{"release": "{onnx.__version__}", "opset": {onnx.defs.onnx_opset_version()},')
    print('"ops": {\n' + ",\n".join(ops) + "},")
    print('"types": [\n ' + ",\n ".join(json.dumps(" ".join(each)) for each in type_sets) + "]}")


if __name__ == "__main__":
    main()
