// What clinicians do: see their patients, make accounts and set levels.
import { api, login } from "./api.js";
import { button, card, choices, entry, field, folded, form, go, h, labelled, link, note, p,
  quiet, reveal, show } from "./dom.js";
import { usernameField, withPhoneZone } from "./sign-in.js";
import { count, dateText, fallText, LEVELS, levelText, ROLES } from "./words.js";

const MAX_SHOWN = 50;
const FREEDOMS = [
  ["lower", "Lower the level, but never raise it above this"],
  ["allow_higher", "Lower it or raise it"],
  ["hold", "Not change it"],
];

const patientEntry = (patient) => entry(`#/p/${patient.id}/progress`, patient.name,
  patient.alert && h("span", { class: "flag" }, `Needs attention. ${fallText(patient.alert)}.`),
  `Username: ${patient.username}`,
  levelText(patient),
  patient.last_exercised
    ? `Exercised on ${patient.active_days} of the last 7 days, last on ` +
      dateText(patient.last_exercised)
    : patient.joined ? "Has not exercised yet" : "Has not used their link yet");

export async function patients() {
  const all = (await api("GET", "/patients")).patients;
  const total = h("p", { role: "status", class: "quiet" });
  const list = h("div", {});
  function filter(text) {
    const found = all.filter(({ name, username }) =>
      `${name} ${username}`.toLowerCase().includes(text.trim().toLowerCase()));
    const rest = found.length > MAX_SHOWN ? `. The first ${MAX_SHOWN} are shown.` : "";
    show(total, all.length ? count(found.length, "patient") + rest : "There are no patients yet.");
    show(list, found.slice(0, MAX_SHOWN).map(patientEntry));
  }
  filter("");
  return [
    "Patients",
    link("#/new-patient", "Add a patient"),
    all.length > 5 && field("Find a patient", "find",
      { type: "search", required: false, oninput: ({ target }) => filter(target.value) }),
    total,
    list,
    all.length > 0 && link("/api/results.csv", "Download all results", "plain"),
  ];
}

function invitation({ name, token }) {
  const address = `${location.origin}/#/join/${token}`;
  const box = h("textarea", { readonly: true, rows: 4 }, address);
  async function copy() {
    await navigator.clipboard.writeText(address);
    return "Copied.";
  }
  return [
    labelled(`Link for ${name}`, box,
      "Send it to them, to open on their own phone and choose a password. It works once, within " +
      "7 days."),
    location.protocol === "http:" &&
      note("For now the link works on this computer only. Phones need the server to have HTTPS."),
    form([], "Copy the link", copy),
  ];
}

// Gives way to the new account's link.
function accountForm(action, add, after) {
  const place = h("div", {});
  const hint = "What they will type to sign in. An email address will do.";
  async function send(fields) {
    const made = await add(fields);
    reveal(place, invitation(made), after(made));
  }
  return show(place, form([
    field("Name", "name", { autocomplete: "off" }),
    usernameField({ autocomplete: "off", hint }),
  ], action, send));
}

export const newPatient = () => [
  "Add a patient",
  accountForm("Add the patient", (fields) => withPhoneZone("/patients", fields, "UTC"),
    (made) => link(`#/p/${made.patient}/check`, "Set their level", "plain")),
];

export const adding = (role, path) => folded(`Add a ${role}`,
  accountForm(`Add the ${role}`, (fields) => api("POST", path, fields),
    () => button("Done", () => go(), "plain")));

// With `removal`, the path that deletes the account.
export function accountCard({ id, name, username, role, joined }, removal) {
  const own = id === login.account.id;
  const place = h("div", {});
  const renew = async () => reveal(place, invitation(await api("POST", `/accounts/${id}/link`)));
  async function remove() {
    await api("DELETE", removal);
    go();
  }
  return card(
    p(h("strong", {}, name), h("br", {}), `${ROLES[role]}, username ${username}`),
    !joined && quiet("Has not used their link yet."),
    !own && login.account.role === "clinician" &&
      show(place, form([], "Make a new sign-in link", renew, "plain")),
    !own && removal &&
      folded("Remove this account", form([], `Yes, remove ${name}`, remove, "danger")));
}

export async function clinicians() {
  const all = (await api("GET", "/clinicians")).clinicians;
  return [
    "Clinicians",
    p("Every clinician sees every patient."),
    adding("clinician", "/clinicians"),
    all.map((each) => accountCard(each, `/clinicians/${each.id}`)),
  ];
}

export function levelForm({ patient, path, base }) {
  async function send({ score, freedom }) {
    const made = await api("POST", `${path}/level`,
      { score: Number(score), hold: freedom === "hold", allow_higher: freedom === "allow_higher" });
    go(`${base}/result/${made.id}`);
  }
  return form([
    choices("Reaching Performance Scale", "score",
      LEVELS.map((text, score) => [score, `${score}: ${text}`]),
      { chosen: [patient.level], required: true }),
    choices("Checks at home may", "freedom", FREEDOMS,
      { chosen: [patient.level_held ? "hold" : "lower"] }),
  ], "Set the level", send);
}
