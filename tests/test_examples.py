"""Runs the `bash` and `python` blocks of the README and the docs against a real service.

The blocks of one page and language run in order, in one process. Blocks fenced as `sh` do not run
here, but `store/test_backup.py` runs those of backup and restore.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tggan.client.access import DEFAULT_URL
from tggan.model.simulation.city import simulate_city

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^( *)```(bash|python)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
STRICT_SHELL = 'set -euo pipefail\ncurl() { command curl --fail-with-body "$@"; }\n'


def scripts(page):
    """For each language, its blocks as one script."""
    found = {}
    for indent, language, code in BLOCK.findall(page.read_text()):
        found[language] = found.get(language, "") + re.sub(f"(?m)^{indent}", "", code)
    return found


PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if scripts(page)]


def test_the_readme_has_examples_to_run():
    assert ROOT / "README.md" in PAGES


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, city, tmp_path):
    for file in (city.trips, city.stops):
        shutil.copy(file, tmp_path)
    if page.name == "research.md":  # it trains a network to the end, which a few people make quick
        simulate_city(people=30).write_csv(tmp_path / city.trips.name)
    env = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "TGGAN_URL": city.url,
        "TGGAN_KEY": city.key,
        "TGGAN_HOME": str(city.home),
    }
    for language, code in scripts(page).items():
        program, start = ("bash", STRICT_SHELL) if language == "bash" else (sys.executable, "")
        script = tmp_path / f"{page.stem}_examples.{language}"
        script.write_text(start + code.replace(DEFAULT_URL, city.url))
        done = subprocess.run(
            [program, script], cwd=tmp_path, env=env, stdin=subprocess.DEVNULL, capture_output=True
        )
        assert done.returncode == 0, (done.stdout[-2000:] + done.stderr[-4000:]).decode(
            errors="replace"
        )
