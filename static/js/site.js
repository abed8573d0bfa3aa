// What every page does: report a failed htmx request, close menus, and obey data-key shortcuts.
const failure = document.getElementById("failure");

function report(message) {
  failure.querySelector("span").textContent = message;
  failure.hidden = false;
}

document.addEventListener("htmx:responseError", ({ detail: { xhr } }) => {
  const plain = xhr.getResponseHeader("Content-Type")?.startsWith("text/plain");
  report(plain ? xhr.responseText : `The server could not do that (error ${xhr.status}). Try again.`);
});
document.addEventListener("htmx:sendError", () => {
  report("The server cannot be reached. Check your connection, then try again.");
});
document.addEventListener("htmx:afterRequest", ({ detail }) => {
  if (detail.successful) failure.hidden = true;
});

// An address that is too long for a proxy's headers comes at the end of the answer instead.
document.addEventListener("htmx:beforeHistoryUpdate", ({ detail }) => {
  const found = detail.xhr?.responseText.match(/<!--address (\S+) -->$/);
  if (found) detail.history.path = found[1];
});

// The server writes times in its own zone.
const localTime = new Intl.DateTimeFormat("en-GB", {
  day: "numeric", month: "short", year: "numeric", hour: "2-digit", minute: "2-digit", timeZoneName: "short",
});
document.addEventListener("htmx:load", ({ target }) => {
  for (const time of target.querySelectorAll("time[data-local]")) time.textContent = localTime.format(new Date(time.dateTime));
});

document.addEventListener("click", ({ target }) => {
  if (target.closest("[data-dismiss]")) failure.hidden = true;
  if (target.closest("[data-back]")) history.back();
  if (target.closest("[data-print]")) print();
  const copier = target.closest("[data-copy]");
  if (copier) copy(copier);
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(target);
});

async function copy(button) {
  const source = document.getElementById(button.dataset.copy);
  source.select ? source.select() : getSelection().selectAllChildren(source);
  if (!navigator.clipboard) return;
  await navigator.clipboard.writeText(source.value ?? source.textContent);
  const title = button.textContent;
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = title), 1500);
}

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") for (const menu of document.querySelectorAll(".menu")) menu.open = false;
  const typing = event.target.matches("textarea, select, input:not([type=checkbox], [type=radio])");
  if (typing || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const control = document.querySelector(`[data-key="${CSS.escape(event.key.toLowerCase())}"]`);
  if (!control) return;
  event.preventDefault();
  control.matches("input, textarea, select") ? control.focus() : control.click();
});
