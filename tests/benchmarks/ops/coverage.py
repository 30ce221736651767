"""Names the ops that have no case, and says why."""

import subprocess
from fnmatch import fnmatchcase

from tests.benchmarks.ops.cases import FAMILIES
from tests.models.layout import ONNXCONV

REASONS = {
    "they touch no element, or only pass tensors on": """
        Constant Dropout Flatten Identity If Loop Optional* Reshape Scan Sequence* Shape Size
        Squeeze Unsqueeze""",
    "they take or give a sequence, a map or strings, which the sweep cannot pass": """
        ConcatFromSequence SplitToSequence RegexFullMatch String* *::CastMap *::CategoryMapper
        *::DictVectorizer *::Tokenizer *::ZipMap""",
    "they share their kernels with ops that have cases": """
        CastLike RandomNormal RandomUniform Scatter SwiGLU Upsample Affine Crop DynamicSlice
        ImageScaler ParametricSoftplus Scale ScaledTanh *Window *Loss *::FlexAttention
        SimplifiedLayerNormalization *::LinearClassifier *::SVMClassifier *::TreeEnsemble
        *::TreeEnsembleClassifier com.microsoft::*""",
    "they are timed inside the models that have them": "CausalConvWithState LinearAttention",
    "ONNX Runtime does not run their opset": """
        DequantizePacked Expm1 GeGLU GroupedMatMul Log1p LogCumSumExp Pack Unpack""",
    "they are refused": "com.microsoft.nchwc::*",
    "only rewrites make them, from ops that have cases": "onnxconv::*",
}


def print_left_out() -> int:
    """Fails if an op has neither a case nor a reason."""
    listing = subprocess.check_output([ONNXCONV, "ops"], text=True)
    rest = {line.split()[0] for line in listing.splitlines()}
    rest -= {case.op for cases in FAMILIES.values() for case in cases()}
    for reason, patterns in REASONS.items():
        ops = {op for op in rest if any(fnmatchcase(op, each) for each in patterns.split())}
        print(f"- {', '.join(sorted(ops))}: {reason}.")
        rest -= ops
    if rest:
        print(f"- {', '.join(sorted(rest))}: they need a case.")
    return 1 if rest else 0
