// A question's ticks: typing narrows the labels, the arrows move among them, and Enter ticks one.
const squeeze = (text) => text.toLowerCase().normalize("NFD").replace(/[\p{M}\s_-]+/gu, "");

// Lower is better: the whole name, its beginning, then the typed words anywhere in it.
function fit(name, typed) {
  if (name === typed.trim()) return -1;
  const [whole, sought] = [squeeze(name), squeeze(typed)];
  if (whole.startsWith(sought)) return whole === sought ? 0 : 1;
  return typed.split(/\s+/).every((word) => whole.includes(squeeze(word))) ? 2 : Infinity;
}

// “Refund” beside “Refund request” may be that label's beginning, or a label of its own.
function mayBeNew(name, typed) {
  const words = (text) => text.split(/[\s_-]+/).map(squeeze).filter(Boolean);
  return fit(name, typed) > 0 && words(typed).every((word) => words(name).includes(word));
}

const rowsOf = (ticks) => [...ticks.querySelectorAll("[data-label]")];

function pickRow(ticks, row) {
  for (const each of rowsOf(ticks)) each.classList.toggle("picked", each === row);
  row?.scrollIntoView({ block: "nearest" });
  ticks.querySelector("[role=status]").textContent = row?.dataset.label ?? "";
}

function narrowRows(ticks, typed) {
  const finder = ticks.querySelector("[data-finder]");
  if (finder.value !== typed) finder.value = typed;
  const fits = new Map(rowsOf(ticks).map((row) => [row, fit(row.dataset.label, typed)]));
  for (const [row, rank] of fits) row.hidden = rank === Infinity;
  const [best] = rowsOf(ticks).filter((row) => !row.hidden).sort((a, b) => fits.get(a) - fits.get(b));
  pickRow(ticks, typed.trim() ? best : null);
  ticks.querySelector("[data-add]").hidden = !typed.trim() || fits.get(best) <= 0;
  // Half a name that is left in the box must not be saved as a new label.
  finder.setCustomValidity(typed.trim() ? "Tick a label, add this as a new one, or empty the box." : "");
}

function addRow(ticks) {
  const name = ticks.querySelector("[data-finder]").value.trim();
  const row = ticks.querySelector("template").content.firstElementChild.cloneNode(true);
  row.dataset.label = row.querySelector("bdi").textContent = name;
  row.control.value = `typed:${name}`;
  ticks.querySelector(".tick-list").prepend(row);
  ticks.querySelector("[data-finder]").focus();
  row.control.click();
}

document.addEventListener("input", ({ target }) => {
  if (target.matches("[data-finder]")) narrowRows(target.closest(".ticks"), target.value);
});

document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-add]")) addRow(target.closest(".ticks"));
});

document.addEventListener("change", ({ target }) => {
  const ticks = target.closest(".ticks");
  if (!ticks || target.matches("[data-finder]")) return;
  const contradicted = target.value === "none" ? "input:not([value=none])" : "[value=none]";
  if (target.checked) for (const box of ticks.querySelectorAll(contradicted)) box.checked = false;
  narrowRows(ticks, "");
  target.parentElement.scrollIntoView({ block: "nearest" });
});

// It listens on the way down, so that other scripts can tell that a key has been dealt with.
document.addEventListener("keydown", (event) => {
  const finder = event.target;
  if (!finder.matches("[data-finder]") || event.isComposing) return;
  const ticks = finder.closest(".ticks");
  const shown = rowsOf(ticks).filter((row) => !row.hidden);
  const picked = ticks.querySelector(".picked");
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) {
    const from = picked ? shown.indexOf(picked) : Math.min(-step, 0);
    pickRow(ticks, shown.at((from + step) % shown.length));
  } else if (event.key === "Enter" && picked) {
    picked.control.checked ? narrowRows(ticks, "") : picked.control.click();
  } else if (event.key === "Enter" && finder.value.trim()) {
    // A new label takes a second Enter, so that a slip of the finger makes none.
    ticks.querySelector("[data-add]").focus();
  } else if (event.key === "Escape" && finder.value) {
    narrowRows(ticks, "");
  } else {
    return;
  }
  event.preventDefault();
}, { capture: true });
