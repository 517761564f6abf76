"""Starting the server: its folder, its database, its address and its model."""

import shutil
import sqlite3
import ssl
import stat
import subprocess
from contextlib import closing
from pathlib import Path

from clinic import ServerTest
from driver import PASSWORD, Client

SERVE = ["serve", "--port", 0, "--data"]


class Start(ServerTest):
    def test_only_the_owner_can_read_the_data_even_after_a_restore(self):
        server, _, patient = self.clinic("--keep-videos", data=Path("new/deep/folder"))
        patient.assess(self.video)

        def open_to_others():
            paths = [server.data, *server.data.rglob("*")]
            self.assertGreaterEqual(len(paths), 4)
            return [path for path in paths if stat.S_IMODE(path.stat().st_mode) & 0o077]

        self.assertEqual(open_to_others(), [])
        server.stop()
        for name in (".", "uploads", "reach.db"):
            (server.data / name).chmod(0o755)
        server.start()
        self.assertEqual(open_to_others(), [])

    def test_the_first_link_works_once_and_reset_gives_another(self):
        server = self.serve()
        stale = server.token
        server.stop()
        server.start()
        fields = {"name": "x", "username": "x", "new_password": PASSWORD}
        self.fails(Client(server).send("POST", "/api/join", {**fields, "token": stale}), 404)
        nameless = {"token": server.token, "new_password": PASSWORD}
        self.fails(Client(server).send("POST", "/api/join", nameless), 400, "name")
        old = server.first_clinician()
        self.fails(Client(server).send("POST", "/api/join", {**fields, "token": server.token}), 404)
        server.stop()
        server.start()
        self.assertEqual(server.token, "")
        server.stop()
        self.refuses([*SERVE, server.data, "--reset", "nobody"], "no account 'nobody'")
        server.start("--reset", "Clinician1")
        self.assertEqual(Client(server).join(server.token).account, old.account)
        self.fails(old.send("GET", "/api/login"), 401)

    def test_mistakes_are_named_before_anything_is_made(self):
        Path("file").write_text("text")
        self.refuses(["serve"], "--data")
        self.refuses([*SERVE, "file"], "file: Not a directory")
        cases = [
            (["--listen", "0.0.0.0"], "not loopback", "--proxy"),
            (["--listen", "::"], "not loopback"),
            (["--listen", "127.0.0.1:80"], "IP address"),
            (["--proxy", "http://clinic.example"], "https://"),
            (["--proxy", "https://clinic.example/reach"], "no path"),
            (["--tls-cert", "file"], "--tls-key"),
            (["--tls-cert", "absent", "--tls-key", "file"], "absent: No such"),
            (["--model", "file"], "file: "),
            (["--content", "absent"], "absent: No such"),
            (["--upload-mb", "0"], "--upload-mb"),
            (["--threads", "lots"], "--threads"),
        ]
        for options, *words in cases:
            self.refuses([*SERVE, "data", *options], *words)

    def test_a_folder_or_a_port_serves_one_server(self):
        server = self.serve()
        self.refuses([*SERVE, server.data], "another server")
        self.refuses([*SERVE, "other", "--port", server.port], server.port, "in use")

    def test_tls(self):
        request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
        request += " -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"
        if not shutil.which("openssl"):
            self.skipTest("openssl makes the certificate")
        subprocess.run(["openssl", *request.split()], check=True, capture_output=True)
        server = self.serve("--tls-cert", "cert.pem", "--tls-key", "key.pem")
        server.tls = ssl.create_default_context(cafile="cert.pem")
        clinician = server.first_clinician()
        self.assertRegex(clinician.cookie, "^__Host-.*; Secure")
        self.assertIn("Strict-Transport-Security", clinician.send("GET", "/").headers)
        server.stop()
        swapped = ["--tls-cert", "key.pem", "--tls-key", "cert.pem"]
        self.refuses([*SERVE, server.data, *swapped], "not a certificate and its key")

    def test_behind_a_proxy(self):
        server = self.serve("--proxy", "https://clinic.example/")
        self.assertIn("https://clinic.example/#/join/", server.greeting)
        clinician = server.first_clinician()
        self.assertIn("; Secure", clinician.cookie)
        for host in ("clinic.example", "inner.example"):
            headers = {"Host": host, "Origin": "https://clinic.example"}
            self.assertEqual(clinician.send("GET", "/api/login", None, headers).status, 200)

    def test_a_database_that_is_not_understood_is_left_alone(self):
        cases = {
            "PRAGMA application_id = 1380270920; PRAGMA user_version = 1000": "version 1000",
            "CREATE TABLE other (x)": "another program's",
            None: "not a database",
        }
        Path("odd/uploads").mkdir(parents=True)
        path = Path("odd/reach.db")
        for script, cause in cases.items():
            path.write_text("" if script else "some text" * 100)
            if script:
                with closing(sqlite3.connect(path)) as db:
                    db.executescript(script)
            before = path.read_bytes()
            self.refuses([*SERVE, "odd"], "odd/reach.db", cause)
            self.assertEqual(path.read_bytes(), before)
