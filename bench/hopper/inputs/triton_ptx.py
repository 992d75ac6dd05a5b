"""Compiles one kernel of a Triton tutorial for sm_90, without a GPU or PyTorch.

    triton_ptx.py TUTORIAL KERNEL OUT.ptx NAME=VALUE...

A value is a constant, or a parameter's type. Other parameters are 32-bit integers.
The program prints the launch's needs, as kerf's --set takes them.
"""

import ast
import importlib.util
import sys
from pathlib import Path
from typing import Any

import triton
from triton.backends.compiler import GPUTarget


def load_kernel(tutorial: Path, name: str) -> Any:
    """Runs only the tutorial's Triton functions, at their own lines, since the rest needs a GPU."""
    text = tutorial.read_text()
    lines = text.splitlines()
    kept = ["import triton; import triton.language as tl"] + [""] * len(lines)
    for node in ast.parse(text).body:
        if isinstance(node, ast.FunctionDef) and any("triton.jit" in ast.unparse(d) for d in node.decorator_list):
            kept[node.lineno - 2 : node.end_lineno] = ["@triton.jit", *lines[node.lineno - 1 : node.end_lineno]]
    copy = Path(tutorial.name).absolute()
    copy.write_text("\n".join(kept))
    spec = importlib.util.spec_from_file_location("tutorial", copy)
    assert spec is not None and spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return getattr(module, name)


def main(tutorial: str, name: str, out: str, *settings: str) -> None:
    kernel = load_kernel(Path(tutorial), name)
    given = dict(setting.split("=") for setting in settings)
    options = {key: int(given.pop(key)) for key in ("num_warps", "num_stages") if key in given}
    constants = {
        key: ast.literal_eval(value) for key, value in given.items() if not value.startswith(("*", "fp", "tensordesc"))
    }
    signature = {key: "constexpr" if key in constants else given.get(key, "i32") for key in kernel.arg_names}
    aligned = [
        key for key, kind in signature.items() if kind.startswith("*") or kind == "i32" and key not in ("Z", "H")
    ]
    attributes = {(kernel.arg_names.index(key),): [["tt.divisibility", 16]] for key in aligned}
    source = triton.compiler.ASTSource(kernel, signature, constants, attributes)
    compiled = triton.compile(source, target=GPUTarget("cuda", 90, 32), options=options)
    Path(out).write_text(compiled.asm["ptx"])
    needs = compiled.metadata
    print(f"SHARED={needs.shared} THREADS={32 * needs.num_warps} SCRATCH={max(needs.global_scratch_size, 128)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
