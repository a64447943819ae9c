"""Installing the project outside its checkout, as a user would."""

import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def run(*argv, **options):
    done = subprocess.run(argv, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def copy_of_source(folder):
    junk = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "dist", "tests")
    return Path(shutil.copytree(ROOT, folder, ignore=junk))


def install(requirement, venv, python=sys.executable):
    """Returns the installed command."""
    run(python, "-m", "venv", "--without-pip", venv)
    pip = sys.executable, "-m", "pip", "--python", f"{venv}/bin/python"
    run(*pip, "install", "--quiet", requirement, umask=0o022)
    return f"{venv}/bin/subagent-models"
