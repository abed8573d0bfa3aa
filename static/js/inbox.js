// The inbox's list: tick a whole page at once, and keep the open message in sight.
document.addEventListener("change", ({ target }) => {
  if (!target.matches("[data-tick-all]")) return;
  for (const box of target.form.querySelectorAll("input[name=submission]")) box.checked = target.checked;
});

{
  const list = document.querySelector(".messages");
  const open = list?.querySelector("[aria-current]");
  if (open) list.scrollTop = open.offsetTop - list.clientHeight / 3;
}
