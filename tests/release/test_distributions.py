"""The wheel and the source distribution that `make test-install` leaves in dist/."""

import email
import tarfile
import zipfile
from pathlib import Path

import graphgauge as gg
import pytest

ROOT = Path(__file__).parents[2]
INFO = f"graphgauge-{gg.__version__}.dist-info"
NOTICES = ["LICENSE", "python/graphgauge/molecules/patterns.txt"]


@pytest.fixture
def wheel():
    (path,) = (ROOT / "dist").glob("*.whl")
    return zipfile.Path(path)


def metadata(wheel):
    return email.message_from_bytes((wheel / INFO / "METADATA").read_bytes())


def sources(folder, relative_to):
    paths = (path for path in (ROOT / folder).rglob("*") if path.is_file())
    kept = (path for path in paths if path.suffix in (".py", ".pyi", ".typed", ".txt", ".rs"))
    return {path.relative_to(ROOT / relative_to).as_posix() for path in kept}


def test_the_wheel_holds_the_package_and_no_more(wheel):
    names = {name for name in wheel.root.namelist() if not name.endswith("/")}
    package = {name for name in names if not name.startswith(INFO)}
    assert package == sources("python", "python") | {"graphgauge/_core.abi3.so"}
    assert {"graphgauge/py.typed", "graphgauge/_core/__init__.pyi"} < package


def test_the_wheel_holds_its_licences(wheel):
    assert metadata(wheel)["License-Expression"] == "MIT AND BSD-3-Clause"
    for name in NOTICES:
        assert (wheel / INFO / "licenses" / name).read_bytes() == (ROOT / name).read_bytes()


def test_the_source_distribution_holds_what_a_build_needs():
    with tarfile.open(ROOT / "dist" / f"graphgauge-{gg.__version__}.tar.gz") as archive:
        names = {name.partition("/")[2] for name in archive.getnames()}
    needed = {"Cargo.toml", "Cargo.lock", "pyproject.toml", "README.md", *NOTICES}
    assert names >= needed | sources("python", ".") | sources("src", ".")
    assert [name for name in names if name.startswith(".") or name.endswith((".so", ".pyc"))] == []
