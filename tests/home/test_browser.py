"""The web application in headless Chromium at a phone's size, with axe-core on every screen.

If REACH_SCREENSHOTS names a folder, a picture of each screen goes there.
"""

import os
import re
import shutil
import signal
from datetime import datetime, time, timedelta
from pathlib import Path

import icalendar
from axe_playwright_python.base import AXE_SCRIPT
from clinic import AWKWARD_NAMES, ServerTest, answers, midday_zone
from driver import PASSWORD, PATIENCE_S
from playwright.sync_api import expect, sync_playwright

PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}
FLAGS = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]
AXE = """async () => (await axe.run({resultTypes: ["violations"], preload: false, runOnly:
    ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa", "best-practice"]}))
    .violations.map((v) => [v.id, v.nodes.map((node) => node.html)])"""
SMALL_TARGETS = """() => [...document.querySelectorAll("a, button, input, select, summary")]
    .map((node) => node.closest("label") ?? node).filter((node) => node.checkVisibility())
    .filter((node) => Math.min(node.offsetWidth, node.offsetHeight) < 48).map((n) => n.outerHTML)"""
SOME_FRAMES = """async () => { const video = document.querySelector("video");
    for (let i = 0; i < 15; i++) await new Promise((go) => video.requestVideoFrameCallback(go)) }"""
expect.set_options(timeout=1000 * PATIENCE_S / 4)


class Browser(ServerTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.playwright = sync_playwright().start()
        cls.addClassCleanup(cls.playwright.stop)
        cls.browser = cls.playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=FLAGS
        )
        cls.addClassCleanup(cls.browser.close)

    def phone(self, address, client=None):
        """Becomes `self.page`. No script may fail, or break the content security policy."""
        context = self.browser.new_context(**PHONE, timezone_id=midday_zone(), locale="en-GB")
        context.set_default_timeout(1000 * PATIENCE_S / 4)
        self.addCleanup(context.close)
        if client:
            name, value = client.headers["Cookie"].split("=")
            context.add_cookies([{"name": name, "value": value, "url": client.server.url}])
        self.page, faults = context.new_page(), []
        self.page.on("pageerror", faults.append)
        self.page.on("console", lambda said: "Policy" in said.text and faults.append(said.text))
        self.addCleanup(lambda: self.assertEqual(faults, []))
        self.page.goto(address)
        return self.page

    def tap(self, name, role="button"):
        self.page.get_by_role(role, name=name, exact=True).first.tap()

    def open(self, name):
        self.tap(name, "link")

    def type(self, **fields):
        for name, text in fields.items():
            self.page.locator(f"[name={name}]:visible").first.fill(text)

    def shows(self, *texts):
        for text in texts:
            expect(self.page.locator("body")).to_contain_text(text, use_inner_text=True)

    def screen(self, title, picture):
        page = self.page
        expect(page.locator("h1")).to_have_text(title)
        if not page.evaluate("'axe' in window"):
            page.evaluate(AXE_SCRIPT)
        # axe counts what has scrolled under the menu as too small, so it is shown the whole page.
        size = page.viewport_size
        self.assertLessEqual(page.evaluate("document.documentElement.scrollWidth"), size["width"])
        height = page.evaluate("document.documentElement.scrollHeight")
        page.set_viewport_size(size | {"height": height})
        self.assertEqual((page.evaluate(AXE), page.evaluate(SMALL_TARGETS)), ([], []), picture)
        if folder := os.environ.get("REACH_SCREENSHOTS"):
            page.screenshot(path=Path(folder, f"{picture}-whole.png"))
        page.set_viewport_size(size)
        if folder:
            page.evaluate("scrollTo(0, 0)")
            page.screenshot(path=Path(folder, f"{picture}.png"))

    def upload(self, path):
        with self.page.expect_file_chooser() as chooser:
            self.tap("Choose a video")
        chooser.value.set_files(path)

    def test_from_the_first_account_to_the_calendar(self):
        server = self.serve("--demo", "--model", self.model("nothing"))
        clinic = self.phone(f"{server.url}/#/join/{server.token}")
        self.screen("Welcome", "first-account")
        self.shows("Demo.")
        self.type(name="Clinician 1", username="clinician1", new_password=PASSWORD)
        self.tap("Save and go on")
        self.open("Add a patient")
        self.type(name="Patient 1", username="patient1")
        self.screen("Add a patient", "new-patient")
        self.tap("Add the patient")
        link = clinic.get_by_label("Link for Patient 1").input_value()
        self.screen("Add a patient", "link")

        page = self.phone(link)
        self.type(new_password=PASSWORD)
        self.tap("Save and go on")
        self.open("Start the arm check")
        self.screen("Arm check", "demo-check")
        assessor = self.freeze_assessor(server)
        self.upload("reach.mp4")
        self.screen("The video has arrived", "waiting")
        os.kill(assessor, signal.SIGCONT)
        self.screen("Result", "demo-result")
        score = self.report("assess", "reach.mp4", "--model", "model nothing")["score"]
        self.shows(f"Level {score} of 3", "Demo.", "Bursts of speed: 1")
        self.shows("provenance: untrained; trained on: nothing")

        self.open("See today's exercises")
        for exercise in self.report("plan", "--score", score)["days"][0]["exercises"]:
            self.shows(exercise["instructions"])
            self.tap(f"Done: {exercise['name']}", "checkbox")
        self.shows("All 5 done", "no clinician has reviewed", "Demo.")
        self.screen("Today's exercises", "demo-today")
        self.open("Progress")
        expect(page.locator("td[aria-current]")).to_contain_text("5 exercises done")
        expect(page.get_by_role("img")).to_have_count(4)
        self.screen("Progress", "demo-progress")

        self.page = clinic
        self.open("Patients")
        self.shows(f"Level {score} of 3, from a video", "Exercised on 1 of the last 7 days")
        self.screen("Patients", "demo-patients")

    def test_a_patients_other_screens(self):
        server, _, _ = self.clinic()
        page = self.phone(server.url)
        self.screen("Sign in", "sign-in")
        self.type(username="patient1", password="a wrong guess")
        self.tap("Sign in")
        self.shows("password is wrong")
        self.type(password=PASSWORD)
        self.tap("Sign in")
        self.open("Arm check")
        self.screen("Arm check", "check")
        Path("bad.mp4").write_text("some text")
        self.upload("bad.mp4")
        self.shows("could not be read")
        self.screen("Result", "failed")
        self.open("Answer three questions to get a level")
        for question, answer in {"halfway": "Yes", "take hold": "Yes", "smooth": "No"}.items():
            page.get_by_role("group", name=question).get_by_label(answer).tap()
        self.screen("Three questions", "questions")
        self.tap("See my level")
        self.shows("Level 2 of 3", "Self-reported")
        self.open("Today")
        page.get_by_role("checkbox").first.tap()
        self.shows("1 of 5 done")
        page.reload()
        expect(page.get_by_role("checkbox").first).to_be_checked()
        self.screen("Today's exercises", "today")
        self.open("Progress")
        self.screen("Progress", "progress")

        self.open("Exercises")
        page.get_by_text("Range of motion (7)").tap()
        self.screen("All exercises", "exercises")
        page.get_by_text("Wrist stretch").tap()
        self.screen("Wrist stretch", "exercise")

        self.open("Reminders")
        self.type(times="09:30")
        self.tap("Sunday", "checkbox")
        self.tap("Save")
        with page.expect_download() as download:
            self.open("Add to my calendar")
        (event,) = icalendar.Calendar.from_ical(download.value.path().read_bytes()).events
        self.assertEqual((event.start.time(), event.errors), (time(9, 30), []))
        self.assertEqual(event["RRULE"]["BYDAY"], ["MO", "TU", "WE", "TH", "FR", "SA"])
        self.assertEqual([alarm.trigger for alarm in event.alarms.times], [event.start])
        self.screen("Reminders", "reminders")

        self.open("My details")
        self.type(onset_date="2024-02-29")
        self.tap("Left", "radio")
        self.tap("Save")
        self.shows("Saved.", "Role: Patient")
        self.screen("My details", "details")
        self.assertEqual(
            self.sql(server, "SELECT onset_date, affected_side FROM patients"),
            [("2024-02-29", "left")],
        )
        self.open("Delete all of it")
        self.screen("Delete all data", "delete")
        self.type(password=PASSWORD)
        self.tap("Yes, delete everything")
        self.shows("Everything has been deleted")
        self.assertEqual(self.sql(server, "SELECT * FROM patients"), [])

    def answer(self, *said):
        for question, answer in zip(["halfway", "take hold", "smooth"], said, strict=True):
            self.page.get_by_role("group", name=question).get_by_label(answer).tap()
        self.tap("See my level")

    def test_a_limited_level_and_a_fall(self):
        server, clinician, patient = self.clinic("--model", self.model("random weights"))
        clinician.call("POST", f"{patient.home}/level", {"score": 2})
        page = self.phone(server.url, patient)
        self.open("Arm check")
        self.shows("Only a clinician can raise it above 2")
        self.upload("reach.mp4")
        self.shows("does not change the level", "trained on: random weights", "provenance: ")
        self.screen("Result", "trial-result")
        self.open("Arm check")
        self.open("Answer the questions")
        self.answer("No", "Yes", "Yes")
        self.shows("Please answer them again")
        self.screen("Three questions", "disagree")
        self.answer("Yes", "Yes", "Yes")
        self.shows("Score 3 of 3", "The level is 2")
        self.screen("Result", "limited")
        page.go_back()
        self.answer("No", "No", "No")
        self.shows("fell from 3 to 0", "call your emergency number now")
        expect(page.get_by_text("See today's exercises")).to_have_count(0)
        self.screen("Result", "fall")
        self.open("Today")
        self.shows("Today's exercises", "call your emergency number now")

        page = self.phone(server.url, clinician)
        self.screen("Patients", "flag")
        page.get_by_role("link", name=re.compile("Needs attention")).tap()
        self.screen("Progress", "flag-progress")
        self.tap("I have dealt with this")
        expect(page.get_by_role("alert")).to_have_count(0)
        self.open("Arm check")
        self.tap("Lower it or raise it", "radio")
        self.tap("Set the level")
        self.shows("Set by a clinician")
        self.assertEqual(patient.call("POST", "~/questionnaire", answers(3))["level"], 3)

    def test_recording_by_the_timer(self):
        server, _, patient = self.clinic()
        page = self.phone(server.url, patient)
        page.clock.install(time=datetime.now())
        self.open("Arm check")
        self.open("Record a video")
        self.tap("Open the camera")
        self.shows("Use the other camera")
        self.screen("Record a video", "record")
        page.clock.pause_at(datetime.now() + timedelta(hours=1))
        self.tap("Start")
        while "Reach for the cup now" not in page.locator("main").inner_text():
            page.clock.run_for(1000)
        page.evaluate(SOME_FRAMES)
        self.tap("Stop")
        page.clock.resume()
        self.tap("Send this video")
        expect(page.locator("h1")).to_have_text("Result")
        (result,) = patient.call("GET", "~/evaluations")["evaluations"]
        self.assertEqual((result["state"], result["message"]), ("done", None))

    def test_a_clinicians_screens_show_names_as_text(self):
        server, clinician, _ = self.clinic()
        name = " ".join(AWKWARD_NAMES[::2])
        patient = clinician.add_patient(name, username=AWKWARD_NAMES[0])
        patient.call("POST", "~/questionnaire", answers(3))
        clinician.call("POST", "/api/clinicians", {"name": name, "username": name})
        page = self.phone(server.url, clinician)

        def as_text(title, picture):
            self.screen(title, picture)
            self.shows(name)
            expect(page.locator("img, b")).to_have_count(0)

        self.open("Clinicians")
        as_text("Clinicians", "clinicians")
        self.open("Account")
        self.screen("Account", "account")
        self.open("Patients")
        as_text("Patients", "patients")
        page.get_by_role("link", name=re.compile("self-reported")).tap()
        self.open("Arm check")
        page.get_by_label("1: ").tap()
        as_text("Arm check", "set-level")
        self.tap("Set the level")
        self.shows("Level 1 of 3", "Set by a clinician")
        self.open("Details")
        page.get_by_text("Add a caregiver").tap()
        page.locator("details [name=name]").fill(name)
        self.type(username="caregiver1")
        self.tap("Add the caregiver")
        link = page.get_by_label(f"Link for {name}").input_value()
        as_text("Details", "accounts")

        page = self.phone(link)
        self.type(new_password=PASSWORD)
        self.tap("Save and go on")
        as_text("Today's exercises", "caregiver")
        self.open("Details")
        self.tap("Sign out")
        expect(page.locator("h1")).to_have_text("Sign in")

    def test_it_can_be_installed_and_says_when_it_is_offline(self):
        server = self.serve()
        context = self.playwright.chromium.launch_persistent_context(
            "profile", executable_path=shutil.which("chromium"), **PHONE
        )
        self.addCleanup(context.close)
        self.page = context.new_page()
        self.page.goto(server.url)
        self.page.evaluate("navigator.serviceWorker.ready")
        errors = context.new_cdp_session(self.page).send("Page.getInstallabilityErrors")
        self.assertEqual(errors, {"installabilityErrors": []})
        server.stop()
        self.page.reload()
        self.shows("No connection")
