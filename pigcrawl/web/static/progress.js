// Keep jobs and tasks up to date.
import { follow, update } from "./follow.js";

const jobs = document.querySelector("[data-follow]");
follow(
  () => jobs.dataset.follow,
  (fresh) => {
    if ("untilItEnds" in jobs.dataset && !fresh.querySelector("[data-status=running]")) location.reload();
    else update(jobs, fresh);
  },
);
