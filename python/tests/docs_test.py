"""The manual's code."""

import re
import shutil

import pytest


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_code_of(page, examples, request, device):
    blocks = re.findall(r"(?s)```python\n(.*?)```", (examples.parent / page).read_text())
    assert blocks
    if "import torch" in blocks[0]:
        request.getfixturevalue("torch")
        pytest.importorskip("pandas")
    shutil.copytree(examples, "examples")
    names = {}
    for block in blocks:
        if device == "cuda" or not block.startswith("# needs a GPU"):
            exec(compile(block, page, "exec"), names)  # noqa: S102
