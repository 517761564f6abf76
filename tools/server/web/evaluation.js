// The arm check: by video, by questions or by a clinician, and its result.
import { fallAlert } from "./alert.js";
import { api, login, upload } from "./api.js";
import { levelForm } from "./clinic.js";
import { button, card, choices, form, go, h, link, note, p, problem, quiet, reveal, show, steps }
  from "./dom.js";
import { count, dateText, LEVELS, levelText, MEASURES, MEASURES_CAVEAT, modelText, SOURCES }
  from "./words.js";

const POLL_MS = 500;
const QUESTIONS = {
  halfway: "Can your weaker hand get at least halfway to the cup, with no help?",
  grasps: "Can it reach the cup and take hold of it?",
  smooth: "Can it do that easily, in one smooth movement with no shaking?",
};
const NO_MOVEMENT = {
  still: "No movement was seen in this video. Check that the whole arm is in the picture. If the " +
    "arm cannot move yet, answer the questions instead. If it could move before, that can be a " +
    "new stroke: call your emergency number now.",
  unclear: "The phone moved too much to follow the arm. Stand it on something firm and try again.",
};
const SETTING = "Sit at a table. Put an empty plastic cup in front of you, an arm's length away.";

export const videoSteps = () => steps(
  SETTING,
  "Stand the phone where it sees your whole weaker arm and the cup.",
  "Reach for the cup once with that arm, and take hold of it. Then keep still.");

// Shows its progress in `place`, and then opens the result.
export async function sendVideo({ path, base, signal }, video, place) {
  const limit = login.upload_limit_bytes;
  if (video.size > limit)
    return reveal(place, problem(`This video is larger than the limit of ${limit / 1e6} MB. ` +
      "Please record a shorter one."));
  const bar = h("progress", { value: 0, "aria-label": "Sending" });
  reveal(place, p("Sending the video. Please keep this page open."), bar);
  try {
    const made = await upload(`${path}/videos`, video, (done) => (bar.value = done || 0));
    if (!signal.aborted) go(`${base}/result/${made.id}`);
  } catch (error) {
    reveal(place, problem(error.message),
      button("Send it again", () => sendVideo({ path, base, signal }, video, place)));
  }
}

function byVideo(screen) {
  const place = h("div", {});
  const picker = h("input", { type: "file", accept: "video/*", hidden: true });
  picker.onchange = () => {
    if (picker.files.length) sendVideo(screen, picker.files[0], place);
    picker.value = "";
  };
  return card(
    h("h2", {}, "With a video"),
    p(login.videos_set_levels ? "A video sets the level, and measures the movement."
      : "A video measures the movement. It does not change the level."),
    videoSteps(),
    navigator.mediaDevices && window.MediaRecorder && link(`${screen.base}/record`, "Record a video"),
    button("Choose a video", () => picker.click(), "plain"),
    picker,
    place,
    quiet(login.keep_videos ? "The clinic keeps the video."
      : "The video is deleted once it has been checked."));
}

export function check(screen) {
  const { patient, base, clinician } = screen;
  const byQuestions = card(
    h("h2", {}, "With three questions"),
    p("The answers set the level. It takes a minute."),
    link(`${base}/questions`, "Answer the questions"));
  const ways = [byQuestions, byVideo(screen)];
  return [
    "Arm check",
    p(`${levelText(patient)}.`, patient.level_held ? " Only a clinician can change it."
      : [0, 1, 2].includes(patient.level_limit) &&
        ` Only a clinician can raise it above ${patient.level_limit}.`),
    fallAlert(patient.alert, screen),
    clinician && card(h("h2", {}, "By your own assessment"), levelForm(screen)),
    login.videos_set_levels ? ways.reverse() : ways,
  ];
}

export function questions({ path, base }) {
  async function send(fields) {
    const answers = Object.entries(fields).map(([name, value]) => [name, value === "yes"]);
    const made = await api("POST", `${path}/questionnaire`, Object.fromEntries(answers));
    go(`${base}/result/${made.id}`);
  }
  return [
    "Three questions",
    p(SETTING, " Try to take it with your weaker hand."),
    form(Object.entries(QUESTIONS).map(([name, question]) =>
      choices(question, name, [["yes", "Yes"], ["no", "No"]], { required: true })),
    "See my level", send),
  ];
}

export const isPending = ({ state }) => state === "waiting" || state === "assessing";

function waiting({ path, signal }, first) {
  const words = h("p", { role: "status" });
  const bar = h("progress", { "aria-label": "Checking" });
  async function follow(evaluation) {
    while (!signal.aborted && isPending(evaluation)) {
      const text = evaluation.ahead ? `Waiting behind ${count(evaluation.ahead, "other video")}.`
        : "Checking the video now.";
      if (words.textContent !== text) show(words, text);
      bar.value = evaluation.progress ?? 0;
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
      // A server that is restarting carries on where it was.
      evaluation = await api("GET", `${path}/evaluations/${first.id}`)
        .catch(({ status }) => (status === 404 ? {} : evaluation));
    }
    if (!signal.aborted) go();
  }
  follow(first);
  return ["The video has arrived", words, bar,
    quiet("You can leave this page. The result will be under Progress.")];
}

function scorePart(evaluation) {
  const { score, level, source, sets_level, provenance, caution, demo, withheld } = evaluation;
  if (score === null) return withheld && quiet(withheld);
  const model = provenance && [`The model's ${modelText(evaluation)}. `, caution];
  if (!sets_level)
    return note(`A model gave ${score} of 3, which does not change the level. `, model);
  return card(
    h("p", { class: "big" }, `${level === score ? "Level" : "Score"} ${score} of 3`),
    p(h("strong", {}, SOURCES[source].replace(/^./, (first) => first.toUpperCase()), ". "),
      LEVELS[score]),
    level !== score && p(`The level is ${level}, as your clinician set it. Ask them to review it.`),
    model && quiet(model, demo && " This is a demo, so the score means nothing."));
}

function motionPart({ motion }) {
  if (!motion) return;
  if (motion.status !== "found") return note(NO_MOVEMENT[motion.status] ?? motion.reason);
  return card(
    h("h2", {}, "The movement"),
    MEASURES.map(({ name, key, text, hint }) =>
      p(h("strong", {}, `${name}: ${text(motion[key])}`), key !== "duration_s" && [h("br", {}), hint])),
    quiet(MEASURES_CAVEAT));
}

export async function result(screen) {
  const { path, base, detail } = screen;
  const address = `${path}/evaluations/${Number(detail)}`;
  const evaluation = await api("GET", address);
  if (isPending(evaluation)) return waiting(screen, evaluation);
  const patient = await api("GET", path); // after the result, which may have changed the level
  const failed = evaluation.state === "failed";
  const again = failed || (evaluation.motion && evaluation.motion.status !== "found");
  const kind = again ? "plain" : "";
  const differs = patient.level !== null && evaluation.level !== patient.level;
  const { id, date, fell_from, score, advice, sets_level } = evaluation;
  const fall = sets_level && advice && { evaluation: id, date, from: fell_from, to: score, advice };
  const next = patient.level === null
    ? link(`${base}/questions`, "Answer three questions to get a level", kind)
    : link(`${base}/today`, "See today's exercises", kind);
  return [
    "Result",
    quiet(dateText(date)),
    fallAlert(fall || patient.alert, screen),
    failed && problem(evaluation.message),
    scorePart(evaluation),
    motionPart(evaluation),
    evaluation.video_kept &&
      h("video", { src: `/api${address}/video`, controls: true, playsinline: true, muted: true,
        preload: "metadata", "aria-label": "The video that was sent" }),
    differs && p(`The exercises follow: ${levelText(patient)}.`),
    again && link(`${base}/check`, "Try again"),
    !(fall && patient.alert) && next,
  ];
}
