// The table of examples: tick a whole page, and move the focus into and out of a row that is edited.
document.addEventListener("change", ({ target }) => {
  if (!target.matches("[data-tick-all]")) return;
  for (const box of document.querySelectorAll("[name=rows]")) box.checked = target.checked;
});

// The box for a label offers those of the question that is being answered.
document.addEventListener("change", ({ target }) => {
  if (target.matches("#bulk [name=question]")) target.form.new_label.setAttribute("list", `label-names-${target.value}`);
});

document.addEventListener("htmx:load", ({ target }) => {
  if (target.matches("tr.open")) target.querySelector(".example-fields :is(input, textarea)").focus();
});

document.addEventListener("keydown", ({ key, target, defaultPrevented }) => {
  if (key === "Escape" && !defaultPrevented) target.closest("tr.open")?.querySelector("[data-cancel]").click();
});
