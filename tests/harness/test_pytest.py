# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The conftest.py files, on made-up tests: no failure may get lost."""

import shutil
import subprocess

import pytest

import expected
from harness import CHECKOUT, results, suites

PLAIN = """
import pytest

@pytest.fixture
def untidy():
    yield
    raise OSError("left over")

def test_good(): print("not ok 1 a test's own output")
def test_bad(): assert 1 == 2
def test_untidy(untidy): pass
def test_absent(): pytest.skip("no ODP")
"""
NO_RIG = """
import contextlib

def rig(backend, wire):
    return contextlib.nullcontext(backend)
"""
OUTSIDE = """
import pytest

@pytest.mark.case("nfs", "{name}")
@pytest.mark.parametrize("name", [
    "good", "good but listed", "bad", "bad as listed", "bad otherwise",
    "bad for a skip", "absent", "absent as listed", "absent for a failure",
    "bad and endless"])
def test_it(rig, name):
    if name.startswith("bad") or rig == "rxe":
        raise OSError("timed out" if "otherwise" in name else "no UC here")
    if name.startswith("absent"):
        pytest.skip("no ODP")
"""
LISTED = """\
# A note.

limit: The card has
no UC.
=~ no [U]C
\tgood but listed
\tbad as listed
\tbad otherwise
\tabsent for a failure

skip: It has no ODP.
\tabsent as listed
\tbad for a skip

hangs: It spins.
\tbad and endless
"""


@pytest.fixture
def run(tmp_path):
    for name in ("setup.cfg", "tests/conftest.py", "tests/outside/conftest.py",
                 "tests/outside/expected.py"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(CHECKOUT / name, tmp_path / name)

    def run(suite, files, *words):
        for name, text in files.items():
            path = tmp_path / "tests" / suite / name
            path.parent.mkdir(exist_ok=True)
            path.write_text(text)
        done = subprocess.run(suites.pytest(suite, words), cwd=tmp_path,
                              capture_output=True, text=True, check=False)
        return done, {each.name: each for each
                      in results.from_run(done.stdout, done.returncode)}

    return run


def verdicts(outcomes):
    return {name: each.verdict for name, each in outcomes.items()}


def test_each_test_gives_one_result(run):
    done, found = run("plain", {"test_a.py": PLAIN})
    assert verdicts(found) == {"a.good": "pass", "a.bad": "fail",
                               "a.untidy": "fail", "a.absent": "skip"}
    assert found["a.absent"].detail == "no ODP"
    assert "assert 1 == 2" in done.stdout and "\n1..4\n" in done.stdout


def test_choosing_tests(run):
    files = {"test_a.py": PLAIN, "test_b.py": "import pytest\n"
             "@pytest.mark.parametrize('x', ['c/d'])\ndef test_one(x): pass"}
    assert list(run("plain", files, "test_b", "a.go*")[1]) == ["a.good",
                                                               "b.one[c/d]"]
    done, found = run("plain", files, "b", "typo")
    assert verdicts(found) == {"run": "fail"}
    assert "no test matches 'typo'; there are: a.good" in done.stderr


def test_a_file_that_cannot_be_imported_fails(run):
    done, found = run("plain", {"test_a.py": "import absent"})
    assert list(verdicts(found).values()) == ["fail"]
    assert "No module named 'absent'" in done.stdout


def test_only_the_listed_verdict_and_error_are_accepted(run):
    done, found = run("outside", {"rig.py": NO_RIG, "test_a.py": OUTSIDE,
                                  "expected/mlx5.txt": LISTED})
    assert len(found) == 10
    assert {name.removeprefix("mlx5: nfs: "):
            each.detail if each.verdict == "skip" else each.verdict
            for name, each in found.items() if each.verdict != "fail"} == {
        "good": "pass", "bad as listed": "The card has no UC.",
        "absent as listed": "It has no ODP.", "bad and endless": "It spins."}
    assert "# nfs: good pass - fail" in " ".join(done.stdout.split())


def test_rxe_counts_only_when_it_is_under_test(run):
    files = {"rig.py": NO_RIG, "test_a.py": OUTSIDE}
    done, found = run("outside", files, "*: good")
    assert (done.returncode, list(found)) == (0, ["mlx5: nfs: good"])
    _, found = run("outside", files, "--backend=rxe", "*: good")
    assert verdicts(found) == {"rxe: nfs: good": "fail"}


def test_an_entry_holds_for_its_releases_and_needs_an_error():
    text = "wrong 44,56: bad test\n=~ x\n\ta\n\nlimit 44: old\n=~ y\n\tb\n"
    assert expected.parse(text, "56") == {"a": ("fail", "bad test", "x")}
    with pytest.raises(ValueError, match="'a' is to fail, and needs a line"):
        expected.parse("limit: no UC\n\ta\n", "56")


@pytest.mark.parametrize("release", ["44", "56", "latest"])
def test_the_lists_are_well_formed(release):
    paths = list(CHECKOUT.glob("tests/outside/expected/*.txt"))
    assert paths and all(expected.parse(path.read_text(), release)
                         for path in paths)
