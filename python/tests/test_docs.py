"""Runs the manual's `sh` and `python` blocks, and checks its links. CONTRIBUTING.md gives the conventions."""

import json
import math
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest
from support import ROOT, python

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
FENCE = re.compile(r"^```(\w*)[^\n]*\n(.*?)^```$", re.DOTALL | re.MULTILINE)
DECIMAL = r"-?\d+\.\d+"


@dataclass
class Block:
    language: str
    code: str
    line: int
    needs: str | None
    shown: str | None


def blocks(text: str) -> Iterator[Block]:
    """The blocks to run, each with the `text` block that follows it directly."""
    for fence in FENCE.finditer(text):
        before = text[: fence.start()]
        mark = re.search(r"<!-- (not run|needs): (.+) -->\s*\Z", before)
        if fence[1] in ("sh", "python") and not (mark and mark[1] == "not run"):
            after = FENCE.match(text[fence.end() :].lstrip())
            shown = after[2] if after and after[1] == "text" else None
            yield Block(fence[1], fence[2], before.count("\n") + 1, mark[2] if mark else None, shown)


def agrees(shown: str, printed: str) -> bool:
    """Whether the output is as shown. `…` stands for any text, and decimals may differ a little."""
    parts = re.split(f"({DECIMAL}| ?… ?)", " ".join(shown.split()))
    pattern = "".join(
        ".*?" if "…" in part else r"(-?\d+\.\d+(?:e-\d+)?)" if index % 2 else re.escape(part)
        for index, part in enumerate(parts)
    )
    found = re.fullmatch(pattern, " ".join(printed.split()))
    return found is not None and all(
        # Other vector instructions round differently, which moves a few held-out rows across a threshold.
        math.isclose(float(ours), float(theirs), rel_tol=0.03, abs_tol=1.01 * 0.1 ** len(ours.partition(".")[2]))
        for ours, theirs in zip(re.findall(DECIMAL, shown), found.groups(), strict=True)
    )


def name(page: Path) -> str:
    return page.relative_to(ROOT).as_posix()


@pytest.fixture
def clone(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[None]:
    """A scratch folder with the example data, where `ordrank` is this installation's command."""
    shutil.copytree(ROOT / "data", tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    yield
    if distributed := sys.modules.get("distributed"):
        while client := distributed.client._get_global_client():
            client.close()


@pytest.mark.usefixtures("clone")
@pytest.mark.parametrize("page", [page for page in PAGES if any(blocks(page.read_text("utf-8")))], ids=name)
def test_the_page_runs(page: Path, capsys: pytest.CaptureFixture[str]) -> None:
    names: dict[str, Any] = {"__name__": "__main__"}
    for block in blocks(page.read_text("utf-8")):
        place = f"{name(page)}, line {block.line}"
        if block.needs and not shutil.which(block.needs):
            pytest.skip(f"{place} needs {block.needs}")
        if block.language == "sh":
            shell = ["bash", "-ec", block.code]
            done = subprocess.run(shell, input="", capture_output=True, encoding="utf-8", check=False)
            assert done.returncode == 0, f"{place}: {done.stderr}"
            printed = done.stdout
        else:
            # The blank lines make a traceback point at the page's own line.
            exec(compile("\n" * block.line + block.code, page, "exec"), names)  # noqa: S102
            printed = capsys.readouterr().out
        assert block.shown is None or agrees(block.shown, printed), f"{place} printed:\n{printed}"


def test_marks_and_shown_output_are_read() -> None:
    text = "<!-- not run: slow -->\n```sh\na\n```\n\n```sh\nb\n```\n\n```text\nc\n```\n"
    text += "<!-- needs: d -->\n```python\ne\n```\n"
    assert list(blocks(text)) == [Block("sh", "b\n", 6, None, "c\n"), Block("python", "e\n", 14, "d", None)]
    assert agrees("cost 0.50\n…\n3 rows", "cost   0.505\nin 2.0 s\n3 rows\n")
    assert not any(agrees("cost 0.50, 3 rows", wrong) for wrong in ["cost 0.60, 3 rows", "cost 0.50, 4 rows", "cost"])
    assert agrees("0.0147", "0.0150") and not agrees("0.0147", "0.0160")


def prose(page: Path) -> str:
    return FENCE.sub("", page.read_text("utf-8"))


def links(page: Path) -> Iterator[tuple[Path, str]]:
    """The file and the anchor of each link within the repository."""
    for target in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)):
        path, _, anchor = target.partition("#")
        yield ((page.parent / path).resolve() if path else page), anchor


def test_links_lead_somewhere() -> None:
    for page in {*PAGES, *ROOT.glob("*.md"), *ROOT.glob("[!.]*/README.md")}:
        for path, anchor in links(page):
            assert path.exists(), f"{name(page)} links to {path}"
            if anchor:
                headings = re.findall(r"^#+ (.+)", prose(path), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
                assert anchor in anchors, f"{name(page)} links to {name(path)}#{anchor}"


def test_every_page_is_listed() -> None:
    listed = {path for index in ["README.md", "docs/learners.md"] for path, _ in links(ROOT / index)}
    assert [name(page) for page in PAGES[1:] if page not in listed] == []


@pytest.mark.usefixtures("clone")
def test_the_json_keys_are_those_that_the_manual_lists() -> None:
    def keys(*arguments: str) -> Any:
        return json.loads(python("-m", "ordrank", *arguments, "--json"))

    def named(text: str) -> set[str]:
        return set(re.findall(r"`(\w+)`", text))

    page = (ROOT / "docs/command.md").read_text("utf-8")
    listed = {command: named(cell) for command, cell in re.findall(r"^\| `(\w+)` \| (.+) \|$", page, re.MULTILINE)}
    metrics = named(
        " ".join(re.findall(r"^\| (.+?) \|", page.split("| key in `--json`")[1].split("\n\n")[0], re.MULTILINE))
    )
    problem = ["data/loans.csv", "--target", "grade", "--order", "C,B,A", "--learner", "logistic"]
    trained, compared = keys("train", *problem, "-o", "m.json"), keys("compare", *problem)
    assert set(trained) == listed["train"] - {"evaluate"}
    assert set(keys("evaluate", "m.json", "data/loans.csv")) == metrics == {*trained["held_out"], "predict_seconds"}
    assert set(keys("inspect", "m.json")) == set(trained) - {"fit_seconds"} | listed["inspect"] - {"train"}
    assert {*compared, *compared["learners"][0]} == listed["compare"] - {"train"}
    learner = keys("learners", "svor")
    assert {*learner, *learner["parameters"][0], *learner["presets"][0]} == listed["learners"]
