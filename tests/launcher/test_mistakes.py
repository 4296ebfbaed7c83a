import re
from collections import OrderedDict, defaultdict

import pytest
from launcher.mistakes import CORRECT, ERRORS, MESSAGES, NANS, START, WARNINGS

from tensorlet import tf


def check_words(text, mistake, path):
    lines = (START + mistake.source).split("\n")
    places = {line.rpartition("# ")[2]: f"{path}:{i}" for i, line in enumerate(lines, 1)}
    for expected in [mistake.kind + ": ", *mistake.expected]:
        assert expected.format_map(places) in text
    assert set(re.findall(r"made at (.*?\.py):\d", text)) <= {str(path)}


def report(project, monkeypatch, mistake, *options):
    """What the program writes to standard error, which must not depend on the back end."""
    path = project.write("model.py", START + mistake.source)
    results = []
    for backend in ("interpreter", "native"):
        monkeypatch.setenv("TENSORLET_BACKEND", backend)
        results.append(project.run(*options, "model.py"))
    text = results[0].stderr
    assert results[1].stderr == text
    assert results[0].returncode == (mistake.kind != "MistakeWarning")
    check_words(text, mistake, path)
    assert "During handling" not in text
    assert set(re.findall(r'File "(.*)", line', text)) <= {str(path)}
    return text.splitlines()


@pytest.mark.parametrize("name", ERRORS)
def test_errors(name, project, monkeypatch):
    assert len(report(project, monkeypatch, ERRORS[name])) <= 15


@pytest.mark.parametrize("name", MESSAGES)
def test_messages(name):
    source = START.replace("import tensorflow as tf", "") + MESSAGES[name].source
    with tf.Graph().as_default(), pytest.raises(Exception) as raised:
        exec(compile(source, "model.py", "exec"), {"tf": tf})
    check_words(f"{raised.typename}: {raised.value}", MESSAGES[name], "model.py")


def test_numbers_and_dictionaries_that_tensorflow_takes():
    class Record(dict):
        pass

    with tf.Graph().as_default(), tf.Session() as session:
        one = tf.constant(1.0)
        assert session.run(one * -(10**20)) == pytest.approx(-1e20)
        for fetch in Record(a=one), OrderedDict(a=one), defaultdict(list, a=one):
            result = session.run(fetch)
            assert type(result) is type(fetch) and result == {"a": 1}
        assert result["b"] == []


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


THREAD = """\
import threading
def f(n):
    return g(n - 1) if n else sess.run(logits)
def g(n):
    return f(n)
thread = threading.Thread(target=f, args=[20])
thread.start()
thread.join()
"""


def test_a_thread_gets_the_short_report_too(project):
    path = project.write("model.py", START + THREAD)
    text = project.run("model.py").stderr
    assert "You must feed" in text
    assert set(re.findall(r'File "(.*)", line', text)) == {str(path)}
    assert len(text.splitlines()) <= 15


def test_so_does_a_thread_in_ipython(project, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(project.root))
    text = project.python("-m", "IPython", "--ext=tensorlet", "-c", START + THREAD).stderr
    assert "You must feed" in text
    assert '.py", line' not in text


def test_debugging_shows_our_frames(project, monkeypatch):
    monkeypatch.setenv("TENSORLET_DEBUG", "1")
    project.write("model.py", START + "sess.run(logits)")
    assert 'session.py", line' in project.run("model.py").stderr
