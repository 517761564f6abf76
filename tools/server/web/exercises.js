// Today's five exercises, and all of them.
import { fallAlert } from "./alert.js";
import { api, login } from "./api.js";
import { card, choice, entry, folded, form, go, h, link, note, p, problem, quiet, show }
  from "./dom.js";
import { dateText, levelText, phoneZone } from "./words.js";

const DIFFICULTIES = { 1: "Easy", 2: "Medium", 3: "Hard" };

const instructions = (exercise) => [
  exercise.picture && h("img", { src: exercise.picture, alt: `How to do it: ${exercise.name}` }),
  exercise.video && h("video", { src: exercise.video, controls: true, playsinline: true,
    preload: "metadata", "aria-label": `How to do it: ${exercise.name}` }),
  exercise.instructions.split(/[\r\n]+/).map((line) => p(line)),
  exercise.equipment && p(h("strong", {}, "You need: "), exercise.equipment),
  exercise.written_by === "clinic" && quiet("These instructions are from your clinic."),
];

const cautions = ({ caution, safety }, exercises) => note(safety, " ",
  exercises.some(({ written_by }) => written_by !== "clinic") && h("strong", {}, caution));

// After a journey, or if the clinic guessed the zone.
function zoneOffer({ patient, path }) {
  const clock = (timeZone) => new Date().toLocaleString("en-GB", { timeZone, hour: "numeric" });
  if (login.account.role !== "patient" || clock(patient.time_zone) === clock(phoneZone())) return;
  return card(p(`Your days follow the time in ${patient.time_zone}. This phone has another.`),
    form([], "Use this phone's time", async () => {
      await api("PATCH", path, { time_zone: phoneZone() });
      go();
    }, "plain"));
}

export async function today(screen) {
  const { patient, path, base, signal } = screen;
  const [plan, catalogue] =
    await Promise.all([api("GET", `${path}/today`), api("GET", "/exercises")]);
  const title = "Today's exercises";
  if (plan.level === null)
    return [title, fallAlert(plan.alert, screen),
      p("First, a short check of the arm picks the right exercises."),
      link(`${base}/check`, "Start the arm check")];

  // An installed application stays open for days.
  async function followDay() {
    const now = !document.hidden && (await api("GET", `${path}/today`).catch(() => null));
    if (now && !signal.aborted && JSON.stringify(now) !== JSON.stringify(plan)) go();
  }
  document.addEventListener("visibilitychange", followDay, { signal });

  const tallies = [h("p", { class: "big" }), h("p", { class: "big", role: "status" })];
  function tally() {
    const done = plan.exercises.filter((each) => each.done).length;
    const all = plan.exercises.length;
    for (const place of tallies)
      show(place, done === all ? `All ${all} done. Well done!` : `${done} of ${all} done`);
  }
  tally();

  let ticking = Promise.resolve(); // quick taps reach the server in order
  function exerciseCard(exercise, index) {
    const trouble = h("div", {});
    async function save(box, done) {
      try {
        await api(done ? "PUT" : "DELETE", `${path}/days/${plan.date}/${exercise.id}`);
        exercise.done = done;
        show(trouble);
        tally();
      } catch (error) {
        box.checked = exercise.done;
        show(trouble, problem(error.message),
          error.status === 409 && form([], "Show today's exercises", () => go()));
      }
    }
    function onchange({ target }) {
      const done = target.checked;
      ticking = ticking.then(() => save(target, done));
    }
    return card(
      h("h2", {}, `${index + 1}. ${exercise.name}`),
      instructions(exercise),
      choice("Done", { checked: exercise.done, "aria-label": `Done: ${exercise.name}`, onchange }),
      trouble);
  }
  return [
    title,
    quiet(`${dateText(plan.date, { weekday: "long", day: "numeric", month: "long" })}. ` +
      `${levelText(patient)}.`),
    fallAlert(plan.alert, screen),
    zoneOffer(screen),
    tallies[0],
    cautions(catalogue, plan.exercises),
    plan.exercises.map(exerciseCard),
    tallies[1],
  ];
}

export async function all({ base, detail }) {
  const catalogue = await api("GET", "/exercises");
  const categories = [...new Set(catalogue.exercises.map(({ category }) => category))];
  return [
    "All exercises",
    p("Choose a group. Ask your clinician before you try one that is not in your daily list."),
    categories.map((name) => {
      const members = catalogue.exercises.filter(({ category }) => category === name);
      const group = folded(`${name} (${members.length})`, members.map((each) =>
        entry(`${base}/exercise/${each.id}`, each.name, DIFFICULTIES[each.level])));
      group.open = members.some(({ id }) => id === detail);
      return group;
    }),
    cautions(catalogue, catalogue.exercises),
  ];
}

export async function one({ base, detail }) {
  const catalogue = await api("GET", "/exercises");
  const exercise = catalogue.exercises.find(({ id }) => id === detail);
  if (!exercise) return all({ base });
  return [
    exercise.name,
    quiet(`${exercise.category}. ${DIFFICULTIES[exercise.level]}.`),
    card(instructions(exercise)),
    cautions(catalogue, [exercise]),
    link(`${base}/exercises/${exercise.id}`, "Back to all exercises", "plain"),
  ];
}
