"""pip installs each form of a release outside the checkout, and the demo runs."""

import os
import shutil
import subprocess
import sys
from importlib.metadata import metadata
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
EXTRAS = ",".join(metadata("graphgauge").get_all("Provides-Extra"))


def output(*command):
    return subprocess.check_output(command, encoding="utf-8")


def url_of(form):
    if form != "git":
        (path,) = (ROOT / "dist").glob({"wheel": "*.whl", "sdist": "*.tar.gz"}[form])
        return path.as_uri()
    # A repository of our own holds uncommitted work too, as the other two forms do.
    repository = Path("graphgauge.git").resolve()
    output("git", "init", "--quiet", "--bare", repository)
    git = ["git", "-C", ROOT, "--git-dir", repository, "--work-tree", ROOT]
    output(*git, "add", "--all")
    author = ["-c", "user.name=test", "-c", "user.email="]
    output(*git, *author, "commit", "--no-gpg-sign", "--message", "Everything")
    # Older versions of pip take extras only with a URL that names a host.
    url = repository.as_uri().replace("file://", "git+file://localhost")
    return f"{url}@{output(*git, 'rev-parse', 'HEAD').strip()}"


@pytest.fixture
def outside(tmp_path, monkeypatch):
    """A folder in which pip has built nothing, and Cargo only the dependencies."""
    # In the checkout's own folder, pip's settings would make the next build start again.
    compiled = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target"), "release")
    the_core = shutil.ignore_patterns("*graphgauge*")
    shutil.copytree(compiled, tmp_path / "target" / "release", ignore=the_core)
    monkeypatch.setenv("CARGO_TARGET_DIR", str(tmp_path / "target"))
    monkeypatch.setenv("PIP_CACHE_DIR", str(tmp_path / "pip"))
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.chdir(tmp_path)
    yield
    shutil.rmtree(tmp_path)


@pytest.mark.parametrize("form", ["wheel", "sdist", "git"])
def test_the_demo_runs_without_and_with_the_extras(form, outside):
    url = url_of(form)
    output(sys.executable, "-m", "venv", "env")
    install = ["env/bin/pip", "install", "--quiet", "--no-compile"]

    output(*install, url)
    plain = output("env/bin/graphgauge", "demo")
    assert "small world" in plain and "Adamic" in plain.title()
    assert "matplotlib" not in output("env/bin/pip", "freeze")

    # pip has kept the wheel that it built, so the core is compiled once.
    output("env/bin/pip", "uninstall", "--yes", "graphgauge")
    output(*install, f"graphgauge[{EXTRAS}] @ {url}")
    assert "small world" in output("env/bin/graphgauge", "demo", "--html", "demo.html")
    assert "data:image/svg+xml" in Path("demo.html").read_text(encoding="utf-8")
