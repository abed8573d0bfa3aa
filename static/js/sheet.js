// Several questions by keyboard: the keys act on the current question, and a finished one leads to the next.
const sheetParts = () => [...document.querySelectorAll(".sheet fieldset")];

function leave(part, step) {
  const next = sheetParts()[Math.max(sheetParts().indexOf(part) + step, 0)];
  (next ?? document.querySelector("[data-save]")).focus();
  next?.scrollIntoView({ block: "nearest" });
}

function accept(part) {
  const suggested = [...part.querySelectorAll("[data-suggested]")];
  for (const box of part.querySelectorAll("input")) box.checked = suggested.includes(box);
  if (!suggested.length) part.querySelector("[value=none]").checked = true;
  narrowRows(part.querySelector(".ticks"), "");
  leave(part, 1);
}

function press(box, part) {
  box.click();
  if (box.checked && (box.type === "radio" || box.value === "none")) leave(part, 1);
}

document.addEventListener("focusin", ({ target }) => {
  const part = target.closest(".sheet fieldset");
  if (part) for (const each of sheetParts()) each.classList.toggle("current", each === part);
});

document.addEventListener("click", ({ target }) => {
  if (target.closest("[data-accept]")) accept(target.closest("fieldset"));
});

// A single label that was found by typing finishes its question.
document.addEventListener("change", ({ target }) => {
  if (target.matches(".sheet [type=radio]") && document.activeElement.matches("[data-finder]")) {
    leave(target.closest("fieldset"), 1);
  }
});

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const part = document.querySelector(".sheet .current");
  if (!part || event.defaultPrevented || event.isComposing || event.ctrlKey || event.metaKey || event.altKey) return;
  if (target.matches("select") || (key === "Enter" && target.matches("a, button, summary"))) return;
  const isTyping = target.matches("[data-finder]");
  const box = /^\d$/.test(key) && part.querySelector(`[data-digit="${key}"]`);
  if (event.repeat) {
    if (key !== "Enter") return;
  } else if (key === "Enter") {
    part === sheetParts().at(-1) ? document.querySelector("[data-save]").click() : leave(part, 1);
  } else if (isTyping) {
    if (key !== "Escape") return;
    part.focus();
  } else if (box) {
    press(box, part);
  } else if (key === "/") {
    part.querySelector("[data-finder]").focus();
  } else if (key.toLowerCase() === "a" && part.querySelector("[data-accept]")) {
    accept(part);
  } else if (key.toLowerCase() === "b") {
    leave(part, target.matches("[data-save]") ? 0 : -1);
  } else {
    return;
  }
  event.preventDefault();
});
