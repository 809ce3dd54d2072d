"""gather_cpp.py OUT.cpp: writes a program that, given PAGE and N, runs the first N C++ blocks of that page."""

import re
import sys
from pathlib import Path

from blocks import ROOT, Block, cpp_blocks_of, pages

INCLUDE = re.compile(r"(?m)^#include .*")
NOT_A_STATEMENT = re.compile(r"(?m)^(#include .*|int main\(\))")


def statements(blocks: list[Block]) -> str:
    """Each block is in the scope of those before it, and may use their names again."""
    text = ""
    for block in blocks:
        text += f'{{\n#line {block.line + 1} "{ROOT / block.page}"\n{NOT_A_STATEMENT.sub("", block.text)}'
        text += "if (--blocks_left == 0) return 0;\n"
    return text + "}" * len(blocks)


def program() -> str:
    includes = {"#include <loopwright/loopwright.hpp>", "#include <algorithm>", "#include <iostream>"}
    body = ""
    for page in pages():
        blocks = cpp_blocks_of(page)
        includes.update(line for block in blocks for line in INCLUDE.findall(block.text))
        if blocks:
            body += f'if (page == "{blocks[0].page}") {statements(blocks)}\n'
    return "\n".join(
        [
            *sorted(includes),
            "namespace lw = loopwright;",
            "int main(int, char** argv) {",
            "const std::string page = argv[1];",
            "int blocks_left = std::stoi(argv[2]);",
            body,
            'std::cerr << "No such block. Build manual_cpp again.";',
            "return 1;\n}\n",
        ]
    )


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(program(), encoding="utf-8")
