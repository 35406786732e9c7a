"""No command costs the user a file, a permission or a wait for nothing."""

import os
import stat
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import causal_dag as cd
from causal_dag.core.locks import locked
from causal_dag.core.output import refuse_to_overwrite, whole_file, whole_files, write_text

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX files and signals")

MODEL = """treatment: x
outcome: y
time: week
equations: {z: normal(), x: 9 + z + normal(), y: 50 + x + z + normal()}
study: {sizes: [30], replications: 4}
"""
HOLD = """
import sys
from causal_dag.core.locks import locked
from causal_dag.core.output import whole_file
with locked(sys.argv[1]), whole_file(sys.argv[1] + "/half.txt") as scratch:
    scratch.write_text("half")
    print(flush=True)
    sys.stdin.read()
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, root):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(root))
    Path("model.yaml").write_text(MODEL)
    cd.simulate("model.yaml", 40, seed=1).to_csv("rows.csv", index=False)


@pytest.fixture
def other_run():
    """Another process, halfway through a file in the folder `runs`."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOLD, "runs"], **pipes) as process:
        process.stdout.readline()
        yield process
        process.kill()


def contents(folder="."):
    return {
        str(path.relative_to(folder)): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()
    }


def mode(path):
    return stat.S_IMODE(Path(path).stat().st_mode)


@pytest.mark.parametrize("before", [0o600, 0o640, 0o664, 0o755])
def test_a_replaced_file_keeps_its_permissions_and_is_private_meanwhile(before):
    Path("rows.csv").chmod(before)
    os.utime("rows.csv", (0, 0))
    with whole_file("rows.csv") as scratch:
        assert mode(scratch) == 0o600
        scratch.write_text("new")
    assert (mode("rows.csv"), Path("rows.csv").read_text()) == (before, "new")
    assert Path("rows.csv").stat().st_mtime > 0
    write_text("new.txt", "")
    assert mode("new.txt") == mode("model.yaml")


def test_a_replaced_file_keeps_its_owner_and_group():
    if os.geteuid():
        pytest.skip("only root can give a file away")
    os.chown("rows.csv", 1234, 5678)
    write_text("rows.csv", "new")
    assert (Path("rows.csv").stat().st_uid, Path("rows.csv").stat().st_gid) == (1234, 5678)


def test_a_group_that_cannot_be_kept_passes_on_no_rights(monkeypatch):
    if os.geteuid():
        pytest.skip("only root can give a file away")
    os.chown("rows.csv", -1, 5678)
    Path("rows.csv").chmod(0o660)

    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(os, "chown", refuse)
    write_text("rows.csv", "new")
    assert mode("rows.csv") == 0o600


def test_a_link_stays_a_link_and_the_longest_name_works():
    Path("link.csv").symlink_to("rows.csv")
    write_text("link.csv", "new")
    assert Path("link.csv").is_symlink() and Path("rows.csv").read_text() == "new"
    write_text("a" * 255, "long")
    assert Path("a" * 255).read_text() == "long"


def test_files_that_belong_together_appear_together():
    before = contents()
    with pytest.raises(KeyboardInterrupt), whole_files([Path("rows.csv"), Path("b.csv")]) as scratch:
        scratch[Path("rows.csv")].write_text("new")
        raise KeyboardInterrupt
    assert contents() == before


def test_a_killed_run_leaves_nothing_for_good_and_a_live_one_is_left_alone(other_run):
    (partial,) = Path("runs").glob("*half.txt")
    write_text("runs/other.txt", "")
    assert partial.exists()
    other_run.kill()
    other_run.wait()
    cd.run_study("model.yaml", out="runs")
    assert sorted(path.name for path in Path("runs").iterdir()) == ["draws", "other.txt", "study.json"]


def test_a_partial_file_of_another_machine_waits_a_day():
    theirs = Path(".causal-dag-partial-00000000-999999999-00000000-a.csv")
    theirs.touch()
    write_text("b.txt", "")
    assert theirs.exists()
    os.utime(theirs, (0, 0))
    write_text("b.txt", "")
    assert not theirs.exists()


@pytest.mark.parametrize("words", ["study model.yaml --out runs", "export model.yaml --to robyn -o runs"])
def test_a_folder_takes_one_run_at_a_time(other_run, run, words):
    before = contents()
    done = run(*words.split())
    assert done.status == 2 and "Another run is writing" in done.err and contents() == before


def test_a_study_holds_its_folder_before_it_has_stored_anything():
    refusals = []

    def start_another(data):
        with pytest.raises(cd.FileError, match="Another run") as refusal:
            cd.run_study("model.yaml", seed=2, out="runs")
        refusals.append(refusal)
        return 1.0

    cd.run_study("model.yaml", estimators=[start_another], out="runs", version=1)
    assert len(refusals) == 4 and cd.load_study("runs").draws.value.tolist() == [1] * 4


def test_a_saved_click_model_is_continued_by_one_run_at_a_time():
    log = pd.DataFrame({"click": [0, 1] * 20, "site": ["a", "b", "c", "d"] * 10})
    cd.clicks(log, "click", features="site", bits=10, save="model.npz")
    with locked("model.npz"), pytest.raises(cd.FileError, match="Another run"):
        cd.clicks(log[::-1], model="model.npz", save="model.npz")
    assert cd.clicks(log[::-1], model="model.npz", save="model.npz").model.progress.rows == 80
    assert sorted(contents()) == ["model.npz", "model.yaml", "rows.csv"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("simulate model.yaml -o frozen.csv", "Permission denied"),
        ("simulate model.yaml -o rows.csv/a.csv", "Not a directory"),
        ("simulate model.yaml -o folder.html", "Is a directory"),
        ("simulate model.yaml -o loop.csv", "symbolic links"),
        (f"simulate model.yaml -o {'a' * 300}.csv", "too long"),
        ("estimate model.yaml absent.csv --report rows.csv/a.html", "Not a directory"),
        ("diagnose model.yaml absent.csv --plot rows.csv/a.png", "Not a directory"),
        ("rehearse model.yaml absent.csv --save rows.csv/a.yaml", "Not a directory"),
        ("discover absent.csv -o rows.csv/a.yaml", "Not a directory"),
        ("lift absent.csv --report folder.html", "Is a directory"),
        ("fit model.yaml absent.csv -o new/", "Is a directory"),
        ("export model.yaml absent.csv --to robyn -o rows.csv", "Not a directory"),
        ("study model.yaml --out rows.csv/runs", "Not a directory"),
        ("city rows.csv", "Not a directory"),
        ("clicks absent.csv --label click --report page.txt", "End it in"),
        ("clicks absent.csv --label click --save rows.csv", "is no click model"),
        ("fit model.yaml absent.csv -o rows.csv", "is no fit"),
        ("schema -o model.yaml", "End it in"),
        ("estimate model.yaml rows.csv --weights link.csv", "destroy an input"),
        ("estimate model.yaml rows.csv --weights twin.csv", "destroy an input"),
        ("estimate model.yaml rows.csv --weights new/../rows.csv", "destroy an input"),
        ("estimate model.yaml rows.csv --weights a.csv --pairs A.csv", "Two outputs"),
        ("study model.yaml --out a.html --report a.html", "Two outputs"),
        ("export model.yaml --to robyn -o a.html/b --report a.html", "Two outputs"),
    ],
)
def test_a_bad_output_is_refused_before_the_table_is_even_opened(run, words, cause):
    Path("frozen.csv").write_text("mine")
    Path("frozen.csv").chmod(0o444)
    Path("folder.html").mkdir()
    Path("loop.csv").symlink_to("loop.csv")
    Path("link.csv").symlink_to("rows.csv")
    Path("twin.csv").hardlink_to("rows.csv")
    before = contents()
    done = run(*words.split())
    assert done.status == 2 and cause in done.err and done.err.count("\n") == 1
    assert contents() == before


def test_no_table_is_written_into_a_folder_of_parquet_that_is_read():
    Path("parts").mkdir()
    with pytest.raises(cd.OptionError, match="input folder"):
        refuse_to_overwrite("parts/weights.parquet", "parts")


def test_what_the_shell_appends_to_is_kept():
    def redirected(words, file):
        with Path(file).open("ab") as stream:
            command = [sys.executable, "-m", "causal_dag", *words.split()]
            return subprocess.run(command, stdout=stream, stderr=subprocess.DEVNULL).returncode

    Path("log.txt").write_text("earlier\n")
    assert redirected("convert model.yaml --to dot -o /dev/stdout", "log.txt") == 0
    assert Path("log.txt").read_text() == "earlier\n" + cd.convert("model.yaml", to="dot")
    assert redirected("identify model.yaml --report page.html", "page.html") == 2


EXPORT = ("export", "model.yaml", "rows.csv", "--to", "meridian", "-o", "out")


@pytest.mark.parametrize("name", ["model.py", "data.csv", "settings.json", "controls.txt"])
@pytest.mark.parametrize("was_ours", [True, False])
def test_an_export_replaces_a_users_file_only_by_force(run, name, was_ours):
    Path("out").mkdir()
    if was_ours:
        run(*EXPORT)
    Path("out", name).write_text("mine")
    before = contents()
    done = run(*EXPORT)
    assert done.status == 2 and f"replace {name}" in done.err and "--force" in done.err
    assert contents() == before
    assert run(*EXPORT, "--force").status == 0 and Path("out", name).read_text() != "mine"


def test_an_export_replaces_its_own_files_and_removes_the_stale(run):
    run(*EXPORT)
    Path("out/notes.txt").write_text("mine")
    assert run(*EXPORT, "--horizon", 1).status == 0
    assert "Removed data.csv and model.py" in run("export", "model.yaml", "--to", "robyn", "-o", "out").out
    run("export", "model.yaml", "--to", "robyn", "-o", "fresh")
    assert contents("out") == contents("fresh") | {"notes.txt": b"mine"}


def test_an_export_never_deletes_a_users_table_nor_forces_its_input(run):
    run(*EXPORT)
    Path("out/data.csv").write_bytes(table := Path("rows.csv").read_bytes())
    without_data = ("export", "model.yaml", "--to", "meridian", "-o", "out")
    assert "leave data.csv beside new settings" in run(*without_data).err
    assert "Your own data.csv stayed" in run(*without_data, "--force").out
    assert "destroy an input" in run(*without_data, "out/data.csv", "--force").err
    assert Path("out/data.csv").read_bytes() == table
    Path("out/data.csv").rename("moved.csv")
    assert run(*EXPORT).status == 0
