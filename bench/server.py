#!/usr/bin/env python3
"""Times `reach serve` on loopback: from upload to score, and pages while videos are assessed.

It needs no Python packages. Run nothing else meanwhile.
"""

import argparse
import asyncio
import itertools
import re
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.dont_write_bytecode = True
sys.path.append(str(ROOT / "tools/server"))

from driver import Client, Server  # noqa: E402

CLIENTS, UPLOADS, LOAD_S = 50, 5, 10
RELOAD_S = 5  # for the next assessor to load the model, as it would between real uploads
SCENE = """testsrc2=size=270x270,loop=-1:1[hand];
    mandelbrot=size=1920x1080:rate=30,loop=-1:1[ground];
    [ground][hand]overlay=x='825-600*cos(PI*clip((t-1)/3,0,1))':y=405:format=yuv444"""
# Beyond the clients' own, patients have no password. Each exercises daily and is checked weekly.
HISTORY = """
    CREATE TEMP TABLE n AS WITH RECURSIVE c(i) AS
        (SELECT 1 UNION ALL SELECT i + 1 FROM c LIMIT max({patients}, {days})) SELECT i FROM c;
    INSERT INTO patients (time_zone, started_on)
        SELECT 'Asia/Seoul', date() FROM n WHERE i BETWEEN {clients} + 1 AND {patients};
    INSERT INTO accounts (role, patient, name, username)
        SELECT 'patient', id, 'Patient ' || id, 'patient' || id FROM patients WHERE id > {clients};
    CREATE TEMP TABLE days AS SELECT i, date('now', -i || ' days') AS date FROM n
        WHERE i <= {days} ORDER BY date;
    INSERT INTO ticks SELECT id, date, 'exercise-' || n.i
        FROM patients CROSS JOIN days CROSS JOIN (SELECT i FROM n LIMIT 5) n;
    INSERT INTO evaluations
        (patient, source, entered_by, created_at, date, state, score, counts,
         trained_on, provenance, motion)
        SELECT id, 'video', 'patient', strftime('%s', date), date, 'done', i % 4, 'always',
            'made-up patients', 'clinical',
            json_object('status', 'found', 'duration_s', 2.5, 'speed_peaks', 2, 'sparc', -1.8)
        FROM days CROSS JOIN patients WHERE i % 7 = 0;
"""


def upload_to_score_s(patient: Client, video: bytes) -> float:
    time.sleep(RELOAD_S)
    start = time.perf_counter()
    result = patient.assess(video)
    assert result["score"] is not None, result
    return time.perf_counter() - start


async def browse(client: Client, pause_s: float, end: float, times: list[float]) -> None:
    """Asks for what the screens ask for, in turn. Any error stops the benchmark."""
    month = time.strftime("%Y-%m")
    paths = ["/", "/app.js", "/api/login", "/api/exercises", client.home]
    paths += [f"{client.home}/{name}" for name in ("today", f"months/{month}", "evaluations")]
    reader, writer = await asyncio.open_connection("127.0.0.1", client.server.port)
    headers = f"Host: localhost\r\nCookie: {client.headers['Cookie']}\r\n\r\n"
    await asyncio.sleep(pause_s * client.account["patient"] / CLIENTS)
    for path in itertools.islice(itertools.cycle(paths), client.account["patient"], None):
        if (start := time.perf_counter()) > end:
            break
        writer.write(f"GET {path} HTTP/1.1\r\n{headers}".encode())
        head = await reader.readuntil(b"\r\n\r\n")
        assert head.startswith(b"HTTP/1.1 200"), head
        await reader.readexactly(int(re.findall(rb"Content-Length: (\d+)", head)[0]))
        times.append(time.perf_counter() - start)
        await asyncio.sleep(pause_s)
    writer.close()


async def load(clients: list[Client], pause_s: float) -> list[float]:
    times: list[float] = []
    end = time.perf_counter() + LOAD_S
    await asyncio.gather(*(browse(client, pause_s, end, times) for client in clients))
    return times


def time_pages(patients: list[Client], video: bytes) -> None:
    for name, pause_s in {"4 requests a second each": 0.25, "no pause": 0.0}.items():
        last = [patient.call("POST", "~/videos", video) for patient in patients][-1]
        times = asyncio.run(load(patients, pause_s))
        state = patients[-1].call("GET", f"~/evaluations/{last['id']}")["state"]
        assert state == "waiting", "the queue ran dry; use a longer --video"
        cuts = statistics.quantiles(times, n=100)
        print(
            f"{CLIENTS} clients, {name}: {len(times)} requests, no errors; median "
            f"{1e3 * cuts[49]:.1f} ms, 99th percentile {1e3 * cuts[98]:.1f} ms"
        )


def measure(server: Server, video: bytes, options: argparse.Namespace) -> None:
    clinician = server.first_clinician()
    patients = [clinician.add_patient(f"Patient {i + 1}") for i in range(CLIENTS)]
    sizes = {"clients": CLIENTS, "patients": options.patients, "days": 365 * options.years}
    with closing(sqlite3.connect(server.data / "reach.db")) as db:
        db.executescript(HISTORY.format(**sizes) + "PRAGMA wal_checkpoint(TRUNCATE)")
    megabytes = (server.data / "reach.db").stat().st_size / 1e6
    print(f"{options.patients} patients, {sizes['days']} days of history: {megabytes:.0f} MB")
    times = [upload_to_score_s(patients[0], video) for _ in range(UPLOADS)]
    print(
        f"Upload to score, {len(video) / 1e6:.1f} MB: median {statistics.median(times):.2f} s, "
        f"from {min(times):.2f} to {max(times):.2f}"
    )
    for path in ("/api/patients", "/api/results.csv", f"{patients[0].home}/export.json"):
        start = time.perf_counter()
        assert clinician.send("GET", path).status == 200
        print(f"{path}: {1e3 * (time.perf_counter() - start):.0f} ms")
    time_pages(patients, video)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reach", type=Path, default=ROOT / "build/tools/reach/reach")
    parser.add_argument("--model", type=Path, help="default: the paper's network, untrained")
    parser.add_argument("--video", type=Path, help="default: 5 s of generated 1080p")
    parser.add_argument("--patients", type=int, default=100)
    parser.add_argument("--years", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        model, video = options.model or folder / "model", options.video or folder / "video.mp4"
        if not options.model:
            subprocess.run([options.reach, "seed", "-o", model], check=True)
        if not options.video:
            form = ["-t", "5", "-pix_fmt", "yuv420p", "-preset", "veryfast", str(video)]
            subprocess.run(["ffmpeg", "-v", "error", "-filter_complex", SCENE, *form], check=True)
        server = Server([options.reach, "serve"], folder / "data", "--model", model)
        try:
            measure(server, video.read_bytes(), options)
        finally:
            server.stop()


if __name__ == "__main__":
    main()
