"""Finds a kernel's inner loop in AArch64 assembly, and has llvm-mca simulate it."""

import re
from dataclasses import dataclass

from tests.end_to_end.support import run

MULTIPLY = re.compile(r"(fmla|smull2?|sdot|sudot|usdot)\s+v")
BRANCH = re.compile(r"(b|b\.?(eq|ne|lt|le|gt|ge|hi|ls|cc|cs|lo|hs|mi|pl)|[ct]bn?z)\s.*?(\.L\w+)$")
ITERATIONS = 200


@dataclass
class Loop:
    instructions: list[str]

    @property
    def multiplies(self) -> list[str]:
        return [line for line in self.instructions if MULTIPLY.match(line)]

    def busy_share(self, processor: str) -> float:
        """The cycles that the multiplications take when nothing else runs, over the loop's."""
        alone = [independent(line, 8 + i % 24) for i, line in enumerate(self.multiplies * 3)]
        return cycles(alone, processor) / 3 / cycles(self.instructions, processor)


def independent(multiply: str, result: int) -> str:
    """The instruction with other registers, so that it waits for no earlier one."""
    registers = iter([result, 0, 1])
    return re.sub(r"\bv\d+", lambda _: f"v{next(registers)}", multiply)


def cycles(instructions: list[str], processor: str) -> int:
    options = ["-mtriple=aarch64", f"-mcpu={processor}", f"-iterations={ITERATIONS}"]
    printed = run("llvm-mca-19", *options, input="\n".join(instructions) + "\n").stdout
    return int(re.findall(r"^Total Cycles: +(\d+)", printed, re.MULTILINE)[0])


def loops_of(assembly: str) -> list[Loop]:
    """The loops without a branch inside: a label, instructions, and a jump back."""
    loops = []
    label, body = None, []
    for text in assembly.splitlines():
        line = text.split("//")[0].strip()
        if re.fullmatch(r"\.L(BB\d+_)?\d+:", line):
            label, body = line[:-1], []
        elif line and line[0] not in ".#" and not line.endswith(":"):
            body.append(line)
            if branch := BRANCH.match(line):
                if branch[3] == label:
                    loops.append(Loop(body))
                label, body = None, []
    return loops


def inner_loop(assembly: str) -> Loop:
    """The loop with the most multiplications, which is that of the largest tile."""
    return max(loops_of(assembly), key=lambda loop: len(loop.multiplies))
