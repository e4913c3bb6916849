// What is typed and not yet sent outlasts the page, until it is sent or its author signs out.

const keyOf = (field) => JSON.stringify([field.form.getAttribute("action"), field.form.dataset.drafts, field.name]);
const fieldsOf = (form) => form.querySelectorAll("textarea, select, input:not([type=hidden])");
const valueName = (field) => (field.type === "checkbox" ? "checked" : "value");

export function forgetDrafts(form) {
  if ("drafts" in form.dataset) for (const field of fieldsOf(form)) sessionStorage.removeItem(keyOf(field));
}

export function keepDrafts() {
  const user = document.body.dataset.user ?? "";
  if (sessionStorage.getItem("user") !== user) sessionStorage.clear();
  sessionStorage.setItem("user", user);
  for (const form of document.querySelectorAll("form[data-drafts]")) {
    for (const field of fieldsOf(form)) {
      const draft = sessionStorage.getItem(keyOf(field));
      if (draft !== null) field[valueName(field)] = JSON.parse(draft);
    }
    form.addEventListener("input", ({ target }) => sessionStorage.setItem(keyOf(target), JSON.stringify(target[valueName(target)])));
  }
}
