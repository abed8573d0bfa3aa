// Select2 names each of the admin's pickers by its value alone, so an empty one has no name at all.
django.jQuery(() => {
  for (const select of document.querySelectorAll("select.admin-autocomplete")) {
    const [label] = select.labels;
    const value = select.parentElement.querySelector(".select2-selection__rendered");
    label.id = `${select.id}_label`;
    value.setAttribute("aria-labelledby", label.id);
    value.parentElement.setAttribute("aria-labelledby", `${label.id} ${value.id}`);
  }
});
