// The queue's type-ahead: typing narrows the labels, the arrows move among them, and Enter takes one.
const queue = document.getElementById("queue");
const squeeze = (text) => text.toLowerCase().normalize("NFD").replace(/[\p{M}\s_-]+/gu, "");
const buttons = () => [...queue.querySelectorAll("[data-name]")];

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

function pick(button) {
  for (const each of buttons()) each.classList.toggle("picked", each === button);
  button?.scrollIntoView({ block: "nearest" });
  queue.querySelector(".finder [role=status]").textContent = button?.dataset.name ?? "";
}

function narrow(finder) {
  const typed = finder.value;
  const fits = new Map(buttons().map((button) => [button, fit(button.dataset.name, typed)]));
  for (const [button, rank] of fits) button.hidden = rank === Infinity;
  const [best] = buttons().filter((button) => !button.hidden).sort((a, b) => fits.get(a) - fits.get(b));
  pick(typed.trim() && best && !mayBeNew(best.dataset.name, typed) ? best : null);
  const known = [...fits.values()].some((rank) => rank <= 0);
  finder.form.querySelector("button").textContent = known || !typed.trim() ? "Use this name" : "Add as a new label";
}

queue.addEventListener("input", ({ target }) => target.name === "typed" && narrow(target));

queue.addEventListener("keydown", (event) => {
  const finder = event.target;
  if (finder.name !== "typed" || event.isComposing) return;
  const shown = buttons().filter((button) => !button.hidden);
  const picked = queue.querySelector(".picked");
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) {
    const from = picked ? shown.indexOf(picked) : Math.min(-step, 0);
    pick(shown.at((from + step) % shown.length));
  } else if (event.key === "Enter") {
    // A new label takes a second Enter, so that a slip of the finger makes none.
    picked ? picked.click() : finder.form.querySelector("button").focus();
  } else if (event.key === "Escape") {
    finder.value = "";
    narrow(finder);
    finder.blur();
  } else {
    return;
  }
  event.preventDefault();
});
