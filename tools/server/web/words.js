// The words that several screens share.

export const LEVELS = [
  "The hand gets less than halfway to the cup.",
  "The hand gets at least halfway, but may not grasp the cup.",
  "The hand reaches and grasps, but not smoothly.",
  "The hand reaches and grasps smoothly.",
];
export const SOURCES = {
  questionnaire: "self-reported",
  clinician: "set by a clinician",
  video: "from a video",
};
export const ROLES = { patient: "Patient", caregiver: "Caregiver", clinician: "Clinician" };

export const phoneZone = () => Intl.DateTimeFormat().resolvedOptions().timeZone;
export const count = (n, thing) => `${n} ${thing}${n === 1 ? "" : "s"}`;

// Dates are the patient's own already, so they are shown with no shift of zone.
export const dateText = (date, parts = { day: "numeric", month: "long", year: "numeric" }) =>
  new Date(date).toLocaleDateString("en-GB", { ...parts, timeZone: "UTC" });

export const modelText = ({ provenance, trained_on }) =>
  `provenance: ${provenance}; trained on: ${trained_on}`;

export const levelText = ({ level, level_source, level_trained_on, level_provenance }) =>
  level === null ? "No level yet"
    : `Level ${level} of 3, ${SOURCES[level_source]}` + (level_trained_on
      ? ` (model's ${modelText({ provenance: level_provenance, trained_on: level_trained_on })})` : "");

export const fallText = ({ from, to, date }) =>
  `The score fell from ${from} to ${to} on ${dateText(date)}`;

export const MEASURES = [
  { name: "Time taken", key: "duration_s", text: (v) => `${v.toFixed(1)} seconds`,
    hint: "In seconds, from the start of the movement to its end." },
  { name: "Bursts of speed", key: "speed_peaks", text: String, whole: true,
    hint: "Fewer is smoother." },
  { name: "Smoothness", key: "sparc", text: (v) => v.toFixed(1),
    hint: "Nearer to 0 is smoother." },
];
export const MEASURES_CAVEAT =
  "These measures are not a clinical score. Compare only videos that were filmed alike.";

// With their codes in iCalendar.
export const WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
  .map((name) => [name.slice(0, 2).toUpperCase(), name]);
