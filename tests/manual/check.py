"""Tests the manual: `python tests/manual/check.py [PAGE…]`, as in `docs/tasks/gain.md`.

It needs `gainsmith`, `c++` and `cmake` on PATH, and a Python with the gainsmith package, pandas and
PyTorch. Every relative link of a page must resolve. Its blocks run in order, in a scratch folder
that looks like a checkout:

- `sh` blocks run in bash. `python` blocks run in this process, and share their variables.
- A `cpp` block whose first line is `// NAME.cpp` is saved under that name. Any other is compiled,
  a CUDA kernel only if nvcc is on PATH.
- A block after `<!-- not run: REASON -->` is skipped.

Every gainsmith subcommand and flag in a `sh` block or in inline code must be in `--help`.
"""

import contextlib
import functools
import re
import shutil
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = ["*.md", "docs/**/*.md", "examples/*/*.md", "samples/*/*.md", "tests/events/*/*.md"]
LINKED = ["cmake", "examples", "kernels", "models", "samples", "tracking", "workflow"]
INCLUDES = ["-I.", "-Ichain/include", "-Ikernels/cuda", "-Imodels/kalman_gain"]
BLOCK = re.compile(r"^(<!-- not run: .+? -->\n)?```(\w*)\n((?s:.*?))^```$", re.MULTILINE)


def prose(page: Path) -> str:
    return BLOCK.sub("", page.read_text())


def anchors(page: Path) -> set[str]:
    """The anchors that GitHub gives the page's headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page: Path) -> Iterator[str]:
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield f"the link {link} leads nowhere"


@functools.cache
def help_of(*command: str) -> str:
    """The help of a subcommand, which is empty if there is no such subcommand."""
    return subprocess.run(["gainsmith", *command, "--help"], capture_output=True, text=True).stdout


def unknown_usage(page: Path) -> Iterator[str]:
    """Finds the subcommands and flags that the page shows and gainsmith does not have."""
    scripts = "".join(code for _, kind, code in BLOCK.findall(page.read_text()) if kind == "sh")
    start = r"(?:^|do |&& )gainsmith |^.*cargo run --release -- "
    calls = re.findall(rf"(?:{start})([^#;&|>\n]+)", scripts.replace("\\\n", ""), re.MULTILINE)
    for span in re.findall(r"`([^`]+)`", prose(page)):
        name, _, rest = span.partition(" ")
        if name == "gainsmith" and " --" in rest and rest[0].islower():
            calls.append(rest)
        elif re.search(rf"^  {re.escape(name)}  ", help_of(), re.MULTILINE):
            calls.append(span)
    for call in calls:
        words = call.split()
        is_nested = words[0] == "bench" and len(words) > 1 and words[1].isalpha()
        text = help_of(*words[: 2 if is_nested and words[1].islower() else 1])
        if not text:
            yield f"`gainsmith {call}` has an unknown subcommand"
        for flag in set(re.findall(r"--[\w-]+", call)) - set(re.findall(r"--[\w-]+", text)):
            yield f"`gainsmith {call}` has the unknown flag {flag}"


def execute(*command: str) -> None:
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode:
        raise RuntimeError(f"exit status {done.returncode}\n{done.stdout}")


def compile_snippet(code: str) -> None:
    if name := re.match(r"// (\w+\.cpp)\n", code):
        Path(name[1]).write_text(code)
        return
    Path("snippet.cu").write_text(code)
    if "__global__" not in code:
        execute("c++", "-std=c++17", "-fsyntax-only", *INCLUDES, "-x", "c++", "snippet.cu")
    elif shutil.which("nvcc"):
        execute("nvcc", "-std=c++17", "-ptx", *INCLUDES, "snippet.cu")
    else:
        print("a kernel is not compiled, since nvcc is not on PATH")


def failed_block(page: Path) -> Iterator[str]:
    """Runs the page's blocks up to the first that fails, since later ones build on it."""
    variables: dict[str, object] = {"__name__": "__main__"}
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for folder in LINKED:
            Path(folder).symlink_to(ROOT / folder)
        for is_skipped, kind, code in BLOCK.findall(page.read_text()):
            try:
                if is_skipped:
                    continue
                if kind == "sh":
                    # `set -e` overlooks a failure before `&&`.
                    execute("bash", "-euo", "pipefail", "-c", code.replace(" && ", "; "))
                elif kind == "python":
                    exec(compile(code, page.name, "exec"), variables)
                elif kind == "cpp":
                    compile_snippet(code)
            except Exception:
                yield f"this block failed:\n{code}{traceback.format_exc()}"
                return


def main() -> int:
    pages = [Path(name).resolve() for name in sys.argv[1:]]
    failed = 0
    for page in pages or [page for pattern in PAGES for page in sorted(ROOT.glob(pattern))]:
        began = time.monotonic()
        faults = [*broken_links(page), *unknown_usage(page), *failed_block(page)]
        verdict = "FAILED" if faults else "ok"
        heading = f"{page.relative_to(ROOT)}: {verdict} in {time.monotonic() - began:.0f} s"
        print(heading, *faults, sep="\n  ", flush=True)
        failed += bool(faults)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
