import { follow, update } from "./follow.js";

const MOST_TILES = 400;
const [grid, crawling, pause] = ["arrivals", "crawling", "pause"].map((id) => document.getElementById(id));

pause.addEventListener("click", () => (pause.ariaPressed = String(pause.ariaPressed !== "true")));
follow(
  () => pause.ariaPressed !== "true" && `/live/news?after=${grid.dataset.last}`,
  (fresh) => {
    const news = fresh.getElementById("arrivals");
    update(crawling, fresh.getElementById("crawling"));
    grid.dataset.last = news.dataset.last;
    for (const tile of news.children) tile.classList.add("new");
    grid.prepend(...news.children);
    for (const tile of [...grid.children].slice(MOST_TILES)) tile.remove();
  },
);
