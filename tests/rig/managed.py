"""A machine with managed settings, as the programs of one Home see it."""

import json
import subprocess

import pytest

# A read-only layer over /etc, since a mount point made in the real one would outlive the test.
_MOUNT = 'mount -t overlay -o "ro,lowerdir=$0:/etc" managed /etc && exec "$@"'


def manage(home, settings):
    """All that `home` starts from now on reads these as /etc/claude-code/managed-settings.json.

    The host takes a machine for managed only if they set something.
    """
    layer = home.path / "etc"
    (layer / "claude-code").mkdir(parents=True, exist_ok=True)
    (layer / "claude-code/managed-settings.json").write_text(json.dumps(settings))
    lay_over_etc(home)


def lay_over_etc(home):
    """All that `home` starts from now on sees its folder `etc` as part of /etc."""
    layer = home.path / "etc"
    prefix = "unshare", "--mount", "--propagation", "private", "sh", "-c", _MOUNT, str(layer)
    try:
        subprocess.run((*prefix, "true"), env=home.env, check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError):
        pytest.skip("needs root, for a private mount namespace with an overlay")
    home.prefix = prefix
