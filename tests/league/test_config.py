import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import tiltyard
from tiltyard.faults import InputError
from tiltyard.league.config import Limits, Smtp, load_config
from tiltyard.league.operations.preflight import idle_settings


def load(tmp_path, text="", encoding="utf-8", **variables):
    (tmp_path / "tiltyard.toml").write_text(text, encoding=encoding)
    return load_config({"TILTYARD_DATA": str(tmp_path)} | variables)


def test_the_environment_outranks_the_file_key_by_key(tmp_path):
    text = 'site_name = "Jousts"\n[smtp]\nhost = "mail"\nport = 25\n'
    site = load(tmp_path, text, TILTYARD_SMTP_PORT="465", TILTYARD_ACCEPT_GAPS="memory, CPU share")
    assert (site.site_name, site.smtp.host, site.smtp.port) == ("Jousts", "mail", 465)
    assert (site.lobby_label, site.accept_gaps) == ("Hatzar Grutaot", ("memory", "CPU share"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_reads_the_same_from_any_editor(tmp_path, encoding):
    assert load(tmp_path, 'site_name = "Tournoi d’été"\r\n', encoding).site_name == "Tournoi d’été"


def test_an_error_names_its_place_and_the_fix(tmp_path):
    with pytest.raises(InputError, match=r"tiltyard\.toml: unknown key 'limits\.uplod_mb'.*'upload_mb'"):
        load(tmp_path, "[limits]\nuplod_mb = 5")
    with pytest.raises(InputError, match=r"TILTYARD_\* variables: limits\.upload_mb = 'lots'"):
        load(tmp_path, TILTYARD_LIMITS_UPLOAD_MB="lots")
    with pytest.raises(InputError, match="cannot be read"):
        load_config({"TILTYARD_CONFIG": str(tmp_path / "missing.toml")})


def test_a_password_of_digits_needs_no_quotes_and_is_not_shown(tmp_path):
    site = load(tmp_path, "[smtp]\npassword = 73915528")
    assert site.smtp.password.get_secret_value() == "73915528" and "73915528" not in repr(site)


@pytest.mark.parametrize("written", ["league.example.org", " https://League.Example.org:443/ "])
def test_a_public_url_is_tidied(tmp_path, written):
    assert load(tmp_path, TILTYARD_PUBLIC_URL=written).public_url == "https://league.example.org"


@pytest.mark.parametrize(
    "written", ["http://a.org", "https://a.org/x", "https://", "https://a.org {", "a.org:x"]
)
def test_a_public_url_is_https_and_a_host(tmp_path, written):
    with pytest.raises(InputError, match="public_url"):
        load(tmp_path, TILTYARD_PUBLIC_URL=written)


@pytest.mark.parametrize(
    ("name", "value", "advice"),
    [
        ("SANDBOX", "bublewrap", "sandbox = 'bublewrap'.*'bubblewrap'"),
        ("TRUSTED_PROXIES", "proxy.example.org", "trusted_proxies.*addresses or networks"),
        ("SMTP_HOST", "mail.example.org:465", "smtp.port"),
        ("SMTP_HOST", "smtp://mail.example.org", "only the server's name"),
        ("SMTP_SENDER", "a@example.org, b@example.org", "one address"),
        ("SITE_NAME", "Two\nlines", "one line"),
    ],
)
def test_a_setting_that_cannot_work_is_refused(tmp_path, name, value, advice):
    with pytest.raises(InputError, match=advice):
        load(tmp_path, **{f"TILTYARD_{name}": value})


@pytest.mark.parametrize(
    ("variables", "advice"),
    [
        ({"TILTYARD_SANDBOX": "bublewrap"}, "'bubblewrap'"),
        ({"TILTYARD_SANDBOX": "docker", "PATH": ""}, "sandbox: docker is not installed"),
        ({"TILTYARD_MODEL_SERVER": "vlm"}, "model_server: There is no server"),
    ],
)
def test_the_site_does_not_start_on_a_bad_setting(tmp_path, variables, advice):
    done = tiltyard("serve", "--port", 0, "--data", tmp_path, env=os.environ | variables, timeout=120)
    assert done.returncode == 2 and advice in " ".join(done.stderr.split())
    assert "--sandbox" not in done.stderr


def test_a_setting_that_does_nothing_is_pointed_out(tmp_path):
    site = load(tmp_path, 'accept_gaps = ["CPU share", "memroy"]\n[hub]\naccount = "league"')
    variables = dict.fromkeys(["TILTYARD_SMPT_HOST", "TILTYARD_TOKEN", "TILTYARD_SITE", "TILTYARD_CACHE"], "")
    assert list(idle_settings(site, variables)) == [
        "TILTYARD_SMPT_HOST is not a setting. Did you mean TILTYARD_SMTP_HOST?",
        "accept_gaps: no limit is called 'memroy'. `tiltyard doctor` names them.",
        "hub.account and hub.token work only together, and one is not set.",
    ]


def test_the_deployment_checks_are_clean_and_no_migration_is_missing(tmp_path):
    script = (
        "from tiltyard.league.bootstrap import set_up; set_up()\n"
        "from django.core.management import call_command\n"
        "call_command('check', deploy=True, fail_level='INFO')\n"
        "call_command('makemigrations', check=True, dry_run=True)"
    )
    environment = os.environ | {"TILTYARD_DATA": str(tmp_path), "TILTYARD_PUBLIC_URL": "league.example.org"}
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert (tmp_path / "secret-key").stat().st_mode & 0o077 == 0


def test_the_manual_gives_every_limit_with_its_default():
    manual = (Path(__file__).parents[2] / "docs" / "site.md").read_text()
    for key, value in Limits():
        assert re.search(rf"`limits\.{key}` \| {value} ", manual), key
    assert all(f"`smtp.{key}`" in manual for key in Smtp.model_fields)
