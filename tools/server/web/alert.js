// A sharp fall in the score: advice for those at home, and a flag that a clinician dismisses.
import { api } from "./api.js";
import { form, go, h, p } from "./dom.js";
import { fallText } from "./words.js";

export function fallAlert(alert, { path, clinician, patient }) {
  if (!alert) return;
  async function dismiss() {
    await api("DELETE", `${path}/alerts/${alert.evaluation}`);
    go();
  }
  const open = patient.alert?.evaluation === alert.evaluation;
  return h("div", { class: "problem", role: "alert" },
    h("h2", {}, fallText(alert)),
    clinician ? [
      p("Sudden weakness can be a new stroke. Please contact the patient."),
      open && form([], "I have dealt with this", dismiss, "danger"),
    ] : [
      p(alert.advice),
      p("Do not wait for the clinic to call. They may not see this today."),
    ]);
}
