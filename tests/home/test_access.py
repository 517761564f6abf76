"""Who can do what, for every route; and that users' text stays text."""

import csv
import io
import json
import random
import re
import time
from contextlib import closing
from pathlib import Path

from clinic import AWKWARD_NAMES, ServerTest, answers, midday_zone
from driver import PASSWORD, Client
from harness import ROOT

ANYONE, SIGNED_IN, CLINICIANS, OWN = "anyone", "signed in", "clinicians", "own"
P = "/api/patients/{patient}"
# Each route, who may use it, and a body that it accepts. Those that delete come last.
ROUTES = {
    "POST /api/link": (ANYONE, {"token": "0" * 48}),
    "POST /api/join": (ANYONE, {"token": "0" * 48, "new_password": PASSWORD}),
    "POST /api/login": (ANYONE, {"username": "patient1", "password": "a wrong guess"}),
    "GET /api/login": (SIGNED_IN, None),
    "PUT /api/password": (SIGNED_IN, {"password": PASSWORD, "new_password": PASSWORD}),
    "GET /api/exercises": (SIGNED_IN, None),
    "GET /api/exercises/{exercise}/picture": (SIGNED_IN, None),
    "GET /api/exercises/{exercise}/video": (SIGNED_IN, None),
    "GET /api/clinicians": (CLINICIANS, None),
    "POST /api/clinicians": (CLINICIANS, {"name": "x", "username": "a"}),
    "POST /api/accounts/{account}/link": (CLINICIANS, None),
    "GET /api/results.csv": (CLINICIANS, None),
    "GET /api/patients": (CLINICIANS, None),
    "POST /api/patients": (CLINICIANS, {"name": "x", "username": "b", "time_zone": "UTC"}),
    f"POST {P}/caregivers": (CLINICIANS, {"name": "x", "username": "c"}),
    f"DELETE {P}/alerts/{{evaluation}}": (CLINICIANS, None),
    f"POST {P}/level": (CLINICIANS, {"score": 0}),
    f"GET {P}": (OWN, None),
    f"PATCH {P}": (OWN, {"affected_side": "left"}),
    f"GET {P}/export.json": (OWN, None),
    f"GET {P}/results.csv": (OWN, None),
    f"POST {P}/videos": (OWN, b"video"),
    f"POST {P}/questionnaire": (OWN, answers(0)),
    f"GET {P}/evaluations": (OWN, None),
    f"GET {P}/evaluations/{{evaluation}}": (OWN, None),
    f"GET {P}/evaluations/{{evaluation}}/video": (OWN, None),
    f"GET {P}/today": (OWN, None),
    f"PUT {P}/days/{{date}}/{{exercise}}": (OWN, None),
    f"DELETE {P}/days/{{date}}/{{exercise}}": (OWN, None),
    f"GET {P}/months/{{month}}": (OWN, None),
    f"PUT {P}/reminders": (OWN, {"times": ["10:00"], "weekdays": ["MO"]}),
    f"GET {P}/reminders.ics": (OWN, None),
    "DELETE /api/clinicians/{account}": (CLINICIANS, None),
    f"DELETE {P}/caregivers/{{account}}": (OWN, None),
    f"DELETE {P}": (OWN, {"password": PASSWORD}),
    "DELETE /api/login": (SIGNED_IN, None),
}


def routes(*audiences):
    return [route for route, (audience, _) in ROUTES.items() if audience in audiences]


class Routes(ServerTest):
    def test_every_route_is_tested_here_and_documented(self):
        source = (ROOT / "tools/server/routes.c").read_text()
        table = source[source.index("routes[] = {") :].split("};")[0]
        table = table.replace('PATIENT "', f'"{P}').replace("PATIENT", f'"{P}"')
        built = [" ".join(route) for route in re.findall(r'\{"(\w+)",\s+"(\S+)"', table)]
        self.assertEqual(len(built), table.count('{"'))
        self.assertCountEqual(built, ROUTES)
        manual = (ROOT / "docs/server-api.md").read_text().replace(" ~", f" {P}")
        self.assertCountEqual(re.findall(r"^\| `(\w+ /api\S+)`", manual, re.MULTILINE), ROUTES)

    def populate(self):
        """Patient 1 has something behind every route."""
        Path("content").mkdir(exist_ok=True)
        first = self.report("plan", "--score", 0)["days"][0]["exercises"][0]["id"]
        for ending in ("png", "mp4"):
            Path(f"content/{first}.{ending}").write_bytes(b"contents")
        self.server, self.clinician, self.patient = self.clinic(
            "--keep-videos", "--content", "content"
        )
        self.caregiver = self.clinician.invite(f"{self.patient.home}/caregivers", "Caregiver 1")
        self.colleague = self.clinician.call(
            "POST", "/api/clinicians", {"name": "x", "username": "x"}
        )
        self.patient.call("POST", "~/questionnaire", answers(3))
        self.fall = self.patient.call("POST", "~/questionnaire", answers(0))
        self.patient.call("PUT", "~/reminders", {"times": ["09:00"], "weekdays": ["TU"]})
        date = self.patient.call("GET", "~/today")["date"]
        self.patient.call("PUT", f"~/days/{date}/{first}")
        self.values = {
            "patient": self.patient.account["patient"],
            "account": self.caregiver.account["id"],
            "evaluation": self.patient.assess(self.video)["id"],
            "exercise": first,
            "date": date,
            "month": date[:7],
        }

    def use(self, client, route, headers=None, **values):
        if "clinicians/" in route:
            values["account"] = self.colleague["account"]
        if "alerts/" in route:
            values["evaluation"] = self.fall["id"]
        method, path = route.format(**self.values | values).split()
        return client.send(method, path, ROUTES[route][1], headers)

    def test_each_route_serves_its_own_people_and_nobody_else(self):
        self.populate()
        other = self.clinician.add_patient("Patient 2", midday_zone())
        others = [other, self.clinician.invite(f"{other.home}/caregivers", "Caregiver 2")]
        forger, expired = Client(self.server), Client(self.server).sign_in("patient1")
        self.sql(
            self.server,
            "UPDATE logins SET expires_at = ? WHERE rowid = (SELECT max(rowid) FROM logins)",
            int(time.time()),
        )
        forger.headers = self.patient.headers | {"Cookie": "reach=" + "0" * 48}
        before = self.dump(self.server), self.uploads(self.server)

        for route in routes(ANYONE):
            answer = self.use(Client(self.server), route)
            self.fails(answer, 401 if "login" in route else 404)
            self.assertNotIn("Set-Cookie", answer.headers)
        for route in routes(SIGNED_IN, CLINICIANS, OWN):
            with self.subTest(route):
                for stranger in (Client(self.server), forger, expired):
                    self.fails(self.use(stranger, route), 401)
        for route in routes(CLINICIANS):
            for client in (self.patient, self.caregiver, *others):
                self.fails(self.use(client, route), 403, "clinician")
        for route in routes(OWN):
            with self.subTest(route):
                for client in others:
                    answer = self.use(client, route)
                    self.fails(answer, 404)
                    self.assertEqual(answer.data, self.use(client, route, patient=999).data)
                    if "{evaluation}" in route or "{account}" in route:
                        self.fails(self.use(client, route, patient=other.account["patient"]), 404)
        for route in routes(SIGNED_IN, CLINICIANS, OWN):
            self.fails(self.use(self.clinician, route, {"Origin": "http://other.example"}), 403)
            for token in ("", other.headers["X-CSRF-Token"]) if "GET" not in route else ():
                self.fails(self.use(self.clinician, route, {"X-CSRF-Token": token}), 403, "CSRF")
        for route in routes(OWN):
            if "GET" in route:
                answer = self.use(other, route, patient=other.account["patient"])
                self.assertNotRegex(answer.data, b'(?i)patient ?1|caregiver ?1|sparc":|09:?00')
        self.assertEqual((self.dump(self.server), self.uploads(self.server)), before)

        # The same requests succeed for the right people, so it was not their form that was refused.
        for route in routes(SIGNED_IN, CLINICIANS, OWN):
            shared = ROUTES[route][0] != CLINICIANS and not route.startswith("DELETE")
            for client in (self.patient, self.caregiver) * shared + (self.clinician,):
                self.assertLess(self.use(client, route).status, 300, route)

    def test_odd_requests_are_refused_and_break_nothing(self):
        self.populate()
        chance = random.Random(1)
        odd = [None, True, -1, 4, 1e99, "", " ", "x" * 300, [], [[]], ["MO"], {}, "\n", "../x"]
        pieces = ["0", "-1", "1.0", "9" * 30, "%00", "%ff", "%27", "..", "x"]
        usable = [r for r in routes(CLINICIANS, OWN) if not r.startswith("DELETE")]
        for _ in range(400):
            route = chance.choice(usable)
            values, body = dict(self.values), ROUTES[route][1]
            values[chance.choice(list(values))] = chance.choice(pieces)
            if isinstance(body, dict):
                body = body | {chance.choice([*body, "patient", "role"]): chance.choice(odd)}
            answer = self.clinician.send(*route.format(**values).split(), body)
            self.assertLess(answer.status, 500, (route, values, body))
        kind = {"Content-Type": "application/json"}
        for body in (b"", b"[]", b'{"name": "\xff"}', b'{"name": "a\\u0000"}', b"[" * 9999):
            self.fails(self.patient.send("PATCH", "~", body, kind), 400, "JSON")
        self.fails(self.patient.send("PATCH", "~", {"level": 3}), 400, "no field 'level'")
        self.fails(self.patient.send("PATCH", "~", {"name": "x" * 20000}), 413, "16384")
        self.fails(
            self.patient.send("POST", "/api/login", b"{}", {"Content-Type": "text/plain"}), 415
        )
        self.fails(self.patient.send("PUT", "~"), 405, "GET, PATCH, DELETE")
        for path in ("/reach.db", "/../reach.db", "/uploads/", "/api/", "~/"):
            self.fails(self.patient.send("GET", path), 404)
        self.fails(self.patient.send("GET", "/", None, {"Host": "127.0.0.1.example"}), 421)


class Logins(ServerTest):
    def test_secrets_are_hashed_and_logins_end(self):
        server, clinician, patient = self.clinic()
        self.assertIn("; HttpOnly; SameSite=Strict", patient.cookie)
        for (stored,) in self.sql(server, "SELECT password_hash FROM accounts"):
            self.assertTrue(stored.startswith("$argon2id$v=19$m=65536,t=2"))
        link = clinician.call("POST", f"/api/accounts/{patient.account['id']}/link")["token"]
        for secret in (PASSWORD, link, patient.headers["Cookie"].split("=")[1]):
            self.assertNotIn(secret, "".join(self.dump(server)))
        lives = self.sql(server, "SELECT round((expires_at - strftime('%s')) / 3600.0) FROM logins")
        self.assertEqual(sorted(lives), [(12,), (30 * 24,)])
        self.sql(server, "UPDATE links SET expires_at = expires_at - 7 * 86400")
        self.fails(Client(server).send("POST", "/api/link", {"token": link}), 404)

        second = Client(server).sign_in(" Patient1 ")
        change = {"password": PASSWORD, "new_password": "other plain words"}
        self.fails(patient.send("PUT", "/api/password", change | {"password": "x"}), 403)
        self.fails(patient.send("PUT", "/api/password", change | {"new_password": "short"}), 400)
        patient.call("PUT", "/api/password", change)
        self.fails(second.send("GET", "~"), 401)
        second.sign_in("patient1", change["new_password"])
        patient.call("DELETE", "/api/login")
        self.fails(patient.send("GET", "~"), 401)
        self.fails(clinician.send("DELETE", f"/api/clinicians/{clinician.account['id']}"), 409)
        self.fails(clinician.send("DELETE", f"/api/clinicians/{second.account['id']}"), 404)
        self.fails(second.send("DELETE", f"~/caregivers/{second.account['id']}"), 404)

    @staticmethod
    def guess(server, username, *forwarded, password="a wrong guess"):
        """Gives the status. Each of `forwarded` is a line of X-Forwarded-For."""
        body = json.dumps({"username": username, "password": password}).encode()
        with closing(server.connect()) as connection:
            connection.putrequest("POST", "/api/login")
            for line in forwarded:
                connection.putheader("X-Forwarded-For", line)
            connection.putheader("Content-Type", "application/json")
            connection.putheader("Content-Length", len(body))
            connection.endheaders(body)
            return connection.getresponse().status

    def test_guesses_at_a_name_are_limited_but_spare_its_owners_address(self):
        server, clinician, patient = self.clinic("--proxy", "https://clinic.example")
        home, elsewhere = "203.0.113.1", "203.0.113.2"
        self.assertEqual(self.guess(server, "patient1", home, password=PASSWORD), 200)
        statuses = [self.guess(server, "patient1", f"198.51.100.{i}") for i in range(9)]
        self.assertEqual(statuses, [401] * 8 + [429])
        self.assertEqual(self.guess(server, "PATIENT1", elsewhere, password=PASSWORD), 429)
        self.assertEqual([self.guess(server, "patient1", home) for _ in range(9)], statuses)
        link = clinician.call("POST", f"/api/accounts/{patient.account['id']}/link")
        Client(server).join(link["token"])
        self.assertEqual(self.guess(server, "patient1", elsewhere, password=PASSWORD), 200)

    def test_five_forgotten_passwords_lock_out_nobody_else(self):
        server, _, _ = self.clinic("--proxy", "https://clinic.example")
        for i in range(40):
            self.assertEqual(self.guess(server, f"forgetful{i % 5}", "203.0.113.1"), 401)
        for username in ("clinician1", "patient1"):
            self.assertEqual(self.guess(server, username, "203.0.113.1", password=PASSWORD), 200)

    def test_an_address_is_the_proxys_last_word_without_its_port(self):
        server, _, _ = self.clinic("--proxy", "https://clinic.example")
        ward = "203.0.113.1"
        self.assertEqual(self.guess(server, "clinician1", ward, password=PASSWORD), 200)

        def spellings(i):
            other = f"198.51.100.{i}"
            ported = [[f"{ward}:{1000 + i}"], [f"[::ffff:{ward}]:{1000 + i}"]]
            return [[other, ward], [f"{other}, {ward}"], [other, f"x,{ward}:{i}"], *ported]

        for i in range(40):
            self.assertEqual(self.guess(server, f"nobody{i}", *spellings(i)[i % 5]), 401)
        for lines in spellings(41):
            self.assertEqual(self.guess(server, "one more", *lines), 429, lines)
        self.assertEqual(self.guess(server, "clinician1", ward, password=PASSWORD), 200)
        self.assertEqual(self.guess(server, "one more", ward, "203.0.113.2"), 401)

        # One subscriber has all the addresses of an IPv6 network.
        self.assertEqual(self.guess(server, "patient1", "2001:db8::1", password=PASSWORD), 200)
        for _ in range(8):
            self.guess(server, "patient1", "2001:db8:1::1")
        for address, status in {"2001:db8:2::1": 429, "[2001:DB8::2]:443": 200}.items():
            self.assertEqual(self.guess(server, "patient1", address, password=PASSWORD), status)

    def test_every_answer_has_the_strict_headers(self):
        _, _, patient = self.clinic()
        for path in ("/", "/app.js", "/absent", "~", "~/results.csv"):
            headers = patient.send("GET", path).headers
            self.assertIn(
                "default-src 'none'; script-src 'self';", headers["Content-Security-Policy"]
            )
            self.assertNotIn("unsafe", headers["Content-Security-Policy"])
            self.assertEqual(headers["X-Content-Type-Options"], "nosniff")
            self.assertEqual(
                headers["Cache-Control"], "no-cache" if path in ("/", "/app.js") else "no-store"
            )


class Text(ServerTest):
    def test_names_stay_text_and_out_of_the_log(self):
        server, clinician, _ = self.clinic()
        for name in AWKWARD_NAMES:
            patient = clinician.add_patient(name, username=name)
            self.assertEqual(Client(server).sign_in(name).account["name"], name)
            patient.call("POST", "~/questionnaire", answers(2))
            patient.call("PUT", "~/reminders", {"times": ["09:00"], "weekdays": ["TU"]})
            self.assertEqual(patient.assess(b"no video")["state"], "failed")
            self.assertEqual(patient.call("GET", "~/export.json")["patient"]["name"], name)
            for path in ("~/export.json", "~/results.csv", "~/reminders.ics"):
                self.assertNotIn(name[:5], str(patient.send("GET", path).headers))
            self.assertNotIn(name[:5].encode(), patient.send("GET", "~/reminders.ics").data)
        listed = [each["name"] for each in clinician.call("GET", "/api/patients")["patients"]]
        self.assertCountEqual(listed, ["Patient 1", *AWKWARD_NAMES])

        table = clinician.send("GET", "/api/results.csv").data.decode("utf-8-sig")
        names = [row["name"] for row in csv.DictReader(io.StringIO(table))]
        # Some spreadsheets begin a cell after a semicolon too.
        guarded = ["x'); DROP TABLE accounts;' --", '\'=HYPERLINK("#A1","x"),+1;\'@x']
        self.assertEqual(names, [AWKWARD_NAMES[0], *guarded, AWKWARD_NAMES[3]])
        self.fails(patient.send("PATCH", "~", {"name": "a\r\nSet-Cookie: b"}), 400, "one line")

        server.stop()
        log = set(server.printed.removeprefix(server.greeting).splitlines())
        self.assertEqual(log, {"reach: a video could not be assessed; its sender has the reason"})
