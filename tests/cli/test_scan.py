import io
import json

from bot.cli import main


def test_files_and_standard_input_are_one_job(tmp_path, capsys, monkeypatch):
    (tmp_path / "log").write_text("[  FAILED  ] A.B (1 ms)\n")
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"//k:t FLAKY, failed in 1 out of 2\n")))
    assert main(["scan", f"{tmp_path}/log", "-", "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert (report["kind"], report["failed"], report["flaky"]) == ("test", ["A.B"], ["//k:t"])


def test_a_red_job_is_never_called_clean(tmp_path, capsys):
    (tmp_path / "log").write_text("##[error]Process completed with exit code 1.\n")
    main(["scan", f"{tmp_path}/log"])
    assert capsys.readouterr().out.startswith("The job failed, and the log does not show why.")


def test_a_missing_file(tmp_path, capsys):
    assert main(["scan", f"{tmp_path}/absent"]) == 1
    assert "No such file" in capsys.readouterr().err


def test_an_empty_file_is_never_called_clean(tmp_path, capsys):
    (tmp_path / "log").touch()
    assert main(["scan", f"{tmp_path}/log"]) == 1
    assert "it is empty" in capsys.readouterr().err


def test_a_name_that_the_locale_cannot_show(tmp_path, monkeypatch):
    (tmp_path / "log").write_bytes("[  FAILED  ] A.größe\n".encode())
    monkeypatch.setattr("sys.stdout", io.TextIOWrapper(shown := io.BytesIO(), "ascii"))
    assert main(["scan", f"{tmp_path}/log"]) == 0
    assert rb"A.gr\xf6\xdfe" in shown.getvalue()
