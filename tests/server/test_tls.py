"""Encrypted connections, with real certificates from openssl."""

import http.client
import ssl
import sys
import urllib.error
import urllib.request

import pytest

from support.sweeps import await_notes, column, create_study, write_sweep

TLS = ("--tls-cert", "server.pem", "--tls-key", "server.key")


def make_certificate(kriger, name, *options):
    command = f"""openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1
        -subj /CN=kriger -addext subjectAltName=DNS:localhost,IP:127.0.0.1
        -keyout {name}.key -out {name}.pem"""
    kriger.run([*command.split(), *(options or ["-nodes"])])
    return kriger.folder / f"{name}.pem"


@pytest.fixture
def env(kriger):
    """That of a client of a server with a certificate."""
    certificate = make_certificate(kriger, "server")
    served = kriger("serve", "--detach", "--listen", "127.0.0.1:0", *TLS)
    assert served.stdout.startswith("tls://127.0.0.1:")
    return {
        "KRIGER_ADDRESS": served.stdout.strip(),
        "KRIGER_TOKEN": (kriger.home / "token").read_text(),
        "KRIGER_CA_FILE": certificate,
    }


def test_the_command_line_and_python_call_through_it(kriger, env):
    create_study(kriger)
    code = "import kriger; kriger.Client().get_study('s').ask().complete({'loss': 2})"
    kriger.run([sys.executable, "-c", code], env=env)
    assert kriger.json("best", "s", env=env)["objective"] == 2


def test_a_client_that_is_set_up_wrongly_is_told_how(kriger, env):
    plain = env["KRIGER_ADDRESS"].removeprefix("tls://")
    for change, cause in [
        ({"KRIGER_ADDRESS": plain}, f"write tls://{plain}"),
        (
            {"KRIGER_CA_FILE": make_certificate(kriger, "other")},
            "name that in KRIGER_CA_FILE",
        ),
        ({"KRIGER_CA_FILE": kriger.folder / "server.key"}, "holds no certificate"),
        ({"KRIGER_TOKEN": None}, "needs a token"),
    ]:
        result = kriger("studies", env=env | change, check=False)
        assert result.returncode != 0
        assert cause in result.stderr


def test_after_a_crash_its_workers_find_it_encrypted_again(kriger, env):
    kriger.popen("worker", "--dir", kriger.folder / "w", env=env)
    go = kriger.folder / "go"
    body = (
        f"os.chdir({str(kriger.folder)!r}); note('up'); wait_for('go'); print('loss=1')"
    )
    job = {"executor": "worker"}
    kriger("run", write_sweep(kriger, body, job, maxTrials=1), "--detach")
    await_notes(kriger, "up", [1])
    kriger.kill_server()
    go.touch()
    kriger("watch", "s")
    assert column(kriger, "state") == ["SUCCEEDED"]
    assert kriger.json("best", "s", env=env)["objective"] == 1


def test_an_unusable_certificate_is_named_before_anything_starts(kriger):
    make_certificate(kriger, "server")
    make_certificate(kriger, "other")
    make_certificate(kriger, "locked", "-passout", "pass:secret")
    for flags, cause in [
        ("--tls-cert server.pem", "also needs --tls-key"),
        ("--tls-cert none.pem --tls-key server.key", "none.pem"),
        ("--tls-cert server.key --tls-key server.key", "holds no usable certificate"),
        ("--tls-cert server.pem --tls-key other.key", "other.key does not hold"),
        ("--tls-cert locked.pem --tls-key locked.key", "without a password"),
    ]:
        result = kriger("serve", "--listen", "127.0.0.1:0", *flags.split(), check=False)
        assert (result.returncode, cause in result.stderr) == (2, True), result.stderr
    assert not (kriger.home / "kriger.db").exists()


def test_beyond_loopback_the_dashboard_speaks_https(kriger, env):
    create_study(kriger)
    # This spelling of loopback is not taken for it.
    link = kriger("dashboard", "--listen", "127.1:0", "--no-open").stdout
    assert link.startswith("https://127.1:")
    url = f"https://127.0.0.1:{link.split(':')[2].split('/')[0]}"
    context = ssl.create_default_context(cafile=env["KRIGER_CA_FILE"])
    opener = urllib.request.build_opener(
        urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=context)
    )
    with opener.open(url) as page:
        assert page.read().rstrip().endswith(b"</html>")
    headers = {"Authorization": f"Bearer {env['KRIGER_TOKEN'].strip()}"}
    body = b'{"name": "studies/s"' + b" " * 100_000 + b"}"
    with opener.open(
        urllib.request.Request(f"{url}/v1/GetStudy", body, headers)
    ) as answer:
        assert b"ACTIVE" in answer.read()
    with pytest.raises(
        (urllib.error.URLError, ConnectionError, http.client.HTTPException)
    ):
        opener.open(url.replace("https", "http"))
