// Offer only the fields that the chosen spider, or the chosen kind of export, takes.
const form = document.querySelector(".order");
function offer() {
  const value = form.elements[form.dataset.choice ?? "mode"].value;
  const chosen = value === "graph gexf" ? value : value.split(" ")[0] || "site";
  for (const label of form.querySelectorAll("[data-modes]")) {
    label.hidden = label.control.disabled = !label.dataset.modes.split(" ").includes(chosen);
    label.control.required = "required" in label.control.dataset;
  }
}
form.addEventListener("change", offer);
offer();
