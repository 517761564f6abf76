// The calendar, and the charts of levels and motion measures.
import { fallAlert } from "./alert.js";
import { api } from "./api.js";
import { chart } from "./chart.js";
import { card, entry, h, link, p, quiet } from "./dom.js";
import { isPending } from "./evaluation.js";
import { count, dateText, levelText, MEASURES, MEASURES_CAVEAT, modelText, WEEKDAYS }
  from "./words.js";

const DAILY = 5;

const dayOf = (month, day, months = 0) =>
  new Date(Date.UTC(Number(month.slice(0, 4)), month.slice(5) - 1 + months, day));
const shifted = (month, months) => dayOf(month, 1, months).toISOString().slice(0, 7);

function calendar(month, days, today) {
  const cells = Array.from({ length: (dayOf(month, 1).getUTCDay() + 6) % 7 }, () => h("td", {}));
  for (let day = 1; day <= dayOf(month, 0, 1).getUTCDate(); day++) {
    const date = dayOf(month, day).toISOString().slice(0, 10);
    const done = days.find((each) => each.date === date)?.done.length ?? 0;
    cells.push(h("td",
      { class: done >= DAILY ? "all" : done > 0 && "some", "aria-current": date === today && "date" },
      day,
      done > 0 && [h("b", { "aria-hidden": "true" }, done >= DAILY ? "✓" : `${done}/${DAILY}`),
        h("span", { class: "unseen" }, `, ${count(done, "exercise")} done`)]));
  }
  const weeks = [];
  while (cells.length) weeks.push(h("tr", {}, cells.splice(0, 7)));
  return h("table", { "aria-label": "Exercises done each day" },
    h("thead", {}, h("tr", {}, WEEKDAYS.map(([, name]) =>
      h("th", { scope: "col", abbr: name }, name.slice(0, 2))))),
    h("tbody", {}, weeks));
}

function charts(evaluations) {
  const levels = evaluations.filter(({ sets_level }) => sets_level);
  const moved = evaluations.filter(({ motion }) => motion?.status === "found");
  const models = [...new Set(levels.filter(({ provenance }) => provenance).map(modelText))];
  return [
    levels.length > 0 && card(
      h("h2", {}, "Level"),
      chart("Level",
        levels.map(({ date, level, score, self_reported }) =>
          ({ date, value: level, hollow: self_reported && level === score })),
        { whole: true, top: 3 }),
      quiet("○ Self-reported", h("br", {}), "● From a clinician or a video"),
      models.map((text) => quiet(`The model's ${text}.`))),
    moved.length > 0 && card(
      h("h2", {}, "Movement in the videos"),
      MEASURES.map((measure) => [
        h("h3", {}, measure.name),
        quiet(measure.hint),
        chart(measure.name,
          moved.map(({ date, motion }) => ({ date, value: motion[measure.key] })), measure),
      ]),
      quiet(MEASURES_CAVEAT)),
  ];
}

function summary(evaluation) {
  const { state, sets_level, score, level, source, motion, trained_on, provenance } = evaluation;
  if (isPending(evaluation)) return "A video is being checked";
  if (state === "failed")
    return evaluation.will_retry ? "A video will be checked again" : "A video could not be read";
  return [
    sets_level && levelText(
      { level: score, level_source: source, level_trained_on: trained_on, level_provenance: provenance }),
    sets_level && level !== score && `The clinician's level of ${level} applied instead`,
    motion && (motion.status !== "found" ? "No movement was measured in a video"
      : MEASURES.map(({ name, key, text }) => `${name}: ${text(motion[key])}`).join(". ")),
  ];
}

export async function progress(screen) {
  const { patient, path, base, detail } = screen;
  const present = patient.today.slice(0, 7);
  const month = /^\d{4}-\d\d$/.test(detail) ? detail : present;
  const [{ days, evaluations }, newest] = await Promise.all(
    [api("GET", `${path}/months/${month}`), api("GET", `${path}/evaluations`)]);
  const name = (which, year) => dateText(`${which}-01`, { month: "long", year });
  const monthLink = (which, text) => link(`${base}/progress/${which}`, text, "plain");
  return [
    "Progress",
    quiet(`${levelText(patient)}.`),
    fallAlert(patient.alert, screen),
    h("h2", {}, name(month, "numeric")),
    calendar(month, days, patient.today),
    p(`Exercised on ${count(days.length, "day")}. A ✓ means all ${DAILY} were done.`),
    h("div", { class: "pair" },
      monthLink(shifted(month, -1), "Earlier"),
      month < present && monthLink(shifted(month, 1), "Later")),
    charts(newest.evaluations),
    h("h2", {}, `Arm checks in ${name(month)}`),
    evaluations.length === 0 && p("There are none."),
    evaluations.reverse().map((each) =>
      entry(`${base}/result/${each.id}`, dateText(each.date), ...[summary(each)].flat())),
  ];
}
