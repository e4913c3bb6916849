// What a browser would say about a field in its own language is said in the page's.

function showChosen(field) {
  const names = [...field.files].map((file) => file.name).join(", ");
  field.closest(".chooser")?.querySelector("[data-chosen]").replaceChildren(names);
}

export function wordFields() {
  const { missing, invalid } = document.body.dataset;
  document.addEventListener(
    "invalid",
    ({ target }) => target.setCustomValidity(target.validity.valueMissing ? missing : invalid),
    true,
  );
  // A message of our own keeps a field invalid, so each is dropped before the form is checked again.
  for (const name of ["input", "click", "keydown"]) {
    document.addEventListener(name, ({ target }) => {
      for (const field of target.closest("button, input, select, textarea")?.form?.elements ?? []) field.setCustomValidity("");
    }, true);
  }
  document.addEventListener("change", ({ target }) => target.files && showChosen(target));
}

/** Of the fields in `group`, only the one that was filled in last keeps its value. */
export function keepOnlyOne(group) {
  group.addEventListener("input", ({ target }) => {
    for (const field of group.querySelectorAll("input")) {
      if (field === target || !target.value) continue;
      field.value = "";
      if (field.files) showChosen(field);
    }
  });
}
