"""A program outside the checkout builds against the library, and identifies a plant."""

import os
import re
import shutil
import subprocess

import pytest

from daemon import BUILD, ROOT
from debian_root import slow


def identify(folder, *options):
    cache = (BUILD / "CMakeCache.txt").read_text()
    like_ours = re.findall(r"^CMAKE_(?:CXX_COMPILER|CXX_FLAGS_RELEASE|BUILD_TYPE):.*", cache, re.M)
    source, build = shutil.copytree(ROOT / "docs/embedding", folder / "example"), folder / "build"
    subprocess.run(["cmake", "-GNinja", "-S", source, "-B", build, *options,
                    *(f"-D{setting}" for setting in like_ours)], check=True)
    subprocess.run(["cmake", "--build", build, "--parallel", str(os.cpu_count())], check=True)
    output = subprocess.check_output(build / "identify_plant", text=True)
    found = {name: float(value) for name, value in map(str.split, output.splitlines())}
    assert [found["y_1"], found["u_2"]] == pytest.approx([0.9, 0.5], abs=0.01)


def test_find_package_finds_an_installation_that_has_been_moved(tmp_path):
    subprocess.run(["cmake", "--install", BUILD, "--component", "library",
                    "--prefix", tmp_path / "first"], check=True)
    identify(tmp_path, f"-DCMAKE_PREFIX_PATH={(tmp_path / 'first').rename(tmp_path / 'moved')}")


@slow
def test_fetch_content_builds_the_library_alone_from_a_git_url(tmp_path):
    commit = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=ROOT, text=True).strip()
    identify(tmp_path, f"-DADAPTD_GIT={ROOT.as_uri()}", f"-DADAPTD_TAG={commit}")
    assert not list(tmp_path.rglob("libadaptd_server.a"))
