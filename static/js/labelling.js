// The queue's type-ahead: typing narrows the labels, the arrows move among them, and Enter takes one.
// `fit` and `mayBeNew` come from ticks.js.
const queue = document.getElementById("queue");
const buttons = () => [...queue.querySelectorAll("[data-name]")];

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
