import { follow, update } from "./follow.js";

const jobs = document.querySelector("[data-follow]");
follow(
  () => jobs.dataset.follow,
  (fresh) => {
    if ("untilItEnds" in jobs.dataset && !fresh.querySelector("[data-status=running]")) location.reload();
    else update(jobs, fresh);
  },
);

// Offer only the options that the chosen spider takes.
const form = document.querySelector(".order");
function offer() {
  for (const label of form.querySelectorAll("[data-modes]")) {
    label.hidden = label.control.disabled = !label.dataset.modes.split(" ").includes(form.elements.mode.value || "site");
  }
  // A search engine may give all the seeds.
  form.elements.url.required = form.elements.searxng.disabled;
}
if (form) {
  form.addEventListener("change", offer);
  offer();
}
