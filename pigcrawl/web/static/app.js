// What every page gains from a script: keys, searching by a dropped or pasted picture, and a word when a viewer fails.

for (const element of document.querySelectorAll("[data-needs-script]")) element.hidden = false;

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input, select, textarea")) return;
  const tile = event.target.closest(".grid > li");
  const target = event.key === "/" ? document.querySelector("[name=q]") : tile && neighbour(tile, event.key);
  if (!target) return;
  event.preventDefault();
  (target.querySelector("a") ?? target).focus();
  target.select?.();
});

// A double click's second half may land on the next page, where another button is under the pointer.
document.addEventListener("click", (event) => event.detail > 1 && event.target.closest(".button") && event.preventDefault());

function neighbour(tile, key) {
  if (key === "ArrowLeft") return tile.previousElementSibling;
  if (key === "ArrowRight") return tile.nextElementSibling;
  const direction = { ArrowUp: -1, ArrowDown: 1 }[key];
  const middle = (each) => each.offsetLeft + each.offsetWidth / 2;
  const down = (each) => (each.offsetTop - tile.offsetTop) * direction;
  const across = (each) => Math.abs(middle(each) - middle(tile));
  const beyond = [...tile.parentNode.children].filter((each) => down(each) > 0);
  return beyond.sort((one, other) => down(one) - down(other) || across(one) - across(other))[0];
}

function searchBy(event, files) {
  // On a page with another kind of upload, the file is meant for that.
  if (!files.length || document.querySelector("[type=file]:not([name=picture])")) return;
  event.preventDefault();
  const form = Object.assign(document.createElement("form"), {
    method: "post",
    action: "/like",
    enctype: "multipart/form-data",
    hidden: true,
  });
  form.append(Object.assign(document.createElement("input"), { type: "file", name: "picture", files }));
  document.body.append(form);
  form.submit();
}

// Words copied from a document can come with a picture of them.
document.addEventListener("paste", (event) => {
  if (!event.clipboardData.types.includes("text/plain")) searchBy(event, event.clipboardData.files);
});
document.addEventListener("drop", (event) => searchBy(event, event.dataTransfer.files));
document.addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
for (const input of document.querySelectorAll("[data-limit]")) {
  input.addEventListener("change", () => {
    const isTooLarge = input.files[0]?.size > input.dataset.limit;
    input.setCustomValidity(isTooLarge ? `Give a file of up to ${(input.dataset.limit / 2 ** 20).toLocaleString()} MiB.` : "");
    input.reportValidity();
  });
}
document.querySelector(".drop input")?.addEventListener("change", (event) => event.target.form.requestSubmit());

for (const shown of document.querySelectorAll(".viewer :is(img, video, audio)")) {
  const explain = () => {
    shown.hidden = true;
    document.querySelector(".unreadable").hidden = false;
  };
  shown.addEventListener("error", explain);
  if (shown.error) explain();
  shown.decode?.().catch(() => shown.naturalWidth || explain());
}

// The keys scroll a stored page, unless the user has already gone somewhere else.
const stored = document.querySelector(".framed iframe");
if (stored) addEventListener("load", () => document.activeElement === document.body && stored.contentWindow.focus());
