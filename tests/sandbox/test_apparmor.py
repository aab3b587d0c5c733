"""scripts/setup.sh on a made-up /etc/apparmor.d.

Ubuntu 25.04's apparmor package ships `bwrap-userns-restrict`, and Linux's `find_attach`
(security/apparmor/domain.c) attaches neither of two profiles that match a program equally.
"""

import subprocess
from pathlib import Path

import pytest

SETUP = Path(__file__).parents[2] / "scripts/setup.sh"
OURS = "tiltyard-bwrap"
ATTACHMENTS = [
    "profile bwrap /usr/bin/bwrap flags=(attach_disconnected,mediate_deleted) {\n}",
    "/usr/bin/bwrap flags=(unconfined) { userns, }",
    "profile /{usr/,}bin/bwrap {\n}",
    "profile bwrap @{bin}/bwrap {\n}",
]


@pytest.fixture
def set_up(tmp_path):
    def run(profiles, *, trial_passes=False, restricted=True):
        """The profiles that are left, and what apparmor_parser was told."""
        folder, log = tmp_path / "apparmor.d", tmp_path / "log"
        (folder / "disable").mkdir(parents=True)
        for name, text in profiles.items():
            (folder / name).write_text(text)
        (tmp_path / "restriction").write_text(f"{restricted:d}\n")
        log.touch()
        script = f"""
            set -euo pipefail
            source {SETUP}
            apparmor_profiles={folder} apparmor_restriction={tmp_path}/restriction
            as_root() {{ "$@"; }}
            apparmor_parser() {{ test -e "$2" && echo "$1" >>{log}; }}
            setpriv() {{ shift 5; unprivileged=1 "$@"; }}
            bwrap() {{ {str(trial_passes).lower()} || ((EUID == 0 && ! ${{unprivileged-0}})); }}
            allow_user_namespaces
        """
        subprocess.run(["bash", "-c", script], check=True, capture_output=True)
        return {path.name for path in folder.iterdir() if path.is_file()}, log.read_text().split()

    return run


def test_ours_is_installed_where_nothing_else_lets_bubblewrap_work(set_up):
    mentions = "# profile bwrap /usr/bin/bwrap {\nprofile viewer /usr/bin/viewer {\n  /usr/bin/bwrap ix,\n}"
    others = {"viewer": mentions, "old.dpkg-bak": ATTACHMENTS[0], "off": ATTACHMENTS[0]}
    assert set_up(others | {"disable/off": ""}) == ({OURS, *others}, ["-r"])


@pytest.mark.parametrize("state", [{"trial_passes": True}, {"restricted": False}])
def test_nothing_is_installed_where_it_is_not_needed(set_up, state):
    assert set_up({}, **state) == (set(), [])


@pytest.mark.parametrize("attachment", ATTACHMENTS)
def test_ours_is_never_installed_beside_another(set_up, attachment):
    assert set_up({"theirs": attachment}) == ({"theirs"}, [])


@pytest.mark.parametrize("restricted", [True, False])
def test_ours_is_unloaded_and_removed_once_there_is_another(set_up, restricted):
    both = {OURS: ATTACHMENTS[1], "theirs": ATTACHMENTS[0]}
    assert set_up(both, restricted=restricted) == ({"theirs"}, ["-R"])


def test_ours_stays_while_it_is_alone(set_up):
    assert set_up({OURS: ATTACHMENTS[1]}, trial_passes=True) == ({OURS}, [])
