import re

import pytest
from launcher.mistakes import CORRECT, ERRORS, NANS, START, WARNINGS


def report(project, monkeypatch, mistake, *options):
    """What the program writes to standard error, which must not depend on the back end."""
    source = START + mistake.source
    path = project.write("model.py", source)
    results = []
    for backend in ("interpreter", "native"):
        monkeypatch.setenv("TENSORLET_BACKEND", backend)
        results.append(project.run(*options, "model.py"))
    text = results[0].stderr
    assert results[1].stderr == text
    assert results[0].returncode == (mistake.kind != "MistakeWarning")
    names = {line.rpartition("# ")[2]: i for i, line in enumerate(source.split("\n"), 1)}
    places = {name: f"{path}:{number}" for name, number in names.items()}
    for expected in [mistake.kind + ": ", *mistake.expected]:
        assert expected.format_map(places) in text
    assert set(re.findall(r'File "(.*)", line', text)) <= {str(path)}
    return text.splitlines()


@pytest.mark.parametrize("name", ERRORS)
def test_errors(name, project, monkeypatch):
    assert len(report(project, monkeypatch, ERRORS[name])) <= 15


@pytest.mark.parametrize("name", NANS)
def test_check_numerics(name, project, monkeypatch):
    assert len(report(project, monkeypatch, NANS[name], "--check-numerics")) <= 15
    assert project.output("model.py") == ""


@pytest.mark.parametrize("name", WARNINGS)
def test_warnings_come_once(name, project, monkeypatch):
    lines = report(project, monkeypatch, WARNINGS[name])
    assert len(lines) <= 3
    assert sum("MistakeWarning" in line for line in lines) == 1


def test_near_misses_get_no_message(project):
    project.write("model.py", START + CORRECT)
    assert project.output("model.py") == project.output("--check-numerics", "model.py") == ""


def test_a_thread_gets_the_short_report_too(project):
    project.write(
        "model.py",
        START + "import threading\nthreading.Thread(target=lambda: sess.run(logits)).start()",
    )
    text = project.run("model.py").stderr
    assert "You must feed" in text
    assert re.findall(r'File ".*?([^/\\]*)", line', text) == ["model.py"]


def test_debugging_shows_our_frames(project, monkeypatch):
    monkeypatch.setenv("TENSORLET_DEBUG", "1")
    project.write("model.py", START + "sess.run(logits)")
    assert 'session.py", line' in project.run("model.py").stderr
