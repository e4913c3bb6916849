// Forms are sent in the background, so that a refusal leaves what was typed or chosen in place.
import { forgetDrafts } from "./drafts.js";
import { Questioned, announce, ask, explain, parse, warn } from "./requests.js";

const TYPING_MILLISECONDS = 150;
const searches = new WeakMap();

function confirmed(question) {
  const dialog = document.getElementById("confirm");
  document.getElementById("question").textContent = question;
  dialog.returnValue = "no";
  dialog.showModal();
  return new Promise((answer) => (dialog.onclose = () => answer(dialog.returnValue === "yes")));
}

/** The element that the form names, or else the whole page, gives way to the one in the response. */
function show(page, named) {
  const target = page.getElementById(named) && named;
  if (!target) {
    document.title = page.title;
    document.querySelector("header.bar")?.remove();
    document.getElementById("keyboard").hidden = true;
  }
  const fresh = page.getElementById(target ?? "main");
  document.getElementById(fresh.id).replaceWith(fresh);
  announce(fresh);
  if (!target) fresh.focus();
  if ("scrollTo" in fresh.dataset) fresh.scrollIntoView({ block: "nearest" });
}

async function whileBusy(button, work) {
  button?.setAttribute("aria-busy", "true");
  warn("");
  try {
    await work();
  } catch (error) {
    warn(explain(error));
  } finally {
    button?.removeAttribute("aria-busy");
  }
}

/** Post a form, and again with the user's word if the appliance questions it. Gives null if they decline. */
async function post(address, body) {
  try {
    return await ask(address, { method: "POST", body });
  } catch (error) {
    if (!(error instanceof Questioned)) throw error;
    if (!(await confirmed(error.message))) return null;
    body.set("confirmed", "");
    return ask(address, { method: "POST", body });
  }
}

export async function send(form, button = null) {
  const question = button?.dataset.confirm ?? form.dataset.confirm;
  if ("sending" in form.dataset || (question && !(await confirmed(question)))) return;
  form.dataset.sending = "";
  let leaving = false;
  await whileBusy(button, async () => {
    // A field named "action" hides the form's own property.
    const address = button?.getAttribute("formaction") ?? form.getAttribute("action");
    const body = new FormData(form, button?.form === form ? button : null);
    const response = await post(address, body);
    if (!response) return;
    forgetDrafts(form);
    const onward = response.headers.get("X-Location");
    leaving = onward !== null;
    if (onward) location.assign(onward);
    else if (leaving) location.reload();
    else if (response.status === 200) show(await parse(response), form.dataset.target);
  });
  if (!leaving) delete form.dataset.sending;
}

function search(form) {
  clearTimeout(searches.get(form));
  const turn = setTimeout(
    () =>
      whileBusy(null, async () => {
        const page = await parse(await ask(`${location.pathname}?${new URLSearchParams(new FormData(form))}`));
        if (searches.get(form) !== turn) return;
        show(page, form.dataset.target);
        // The appliance keeps the words, so that Back finds them and the browser's history names nobody.
        if ("resumes" in form.dataset) history.replaceState(null, "", "?resume");
      }),
    TYPING_MILLISECONDS,
  );
  searches.set(form, turn);
}

export function sendForms() {
  document.addEventListener("submit", (event) => {
    const form = event.target;
    if (form.method === "dialog" || "download" in form.dataset) return;
    event.preventDefault();
    if ("live" in form.dataset) search(form);
    else send(form, event.submitter);
  });
  document.addEventListener("input", ({ target }) => target.form?.matches("[data-live]") && search(target.form));
  document.addEventListener("click", ({ target }) => {
    if (target.id === "alert") warn("");
    const button = target.closest("[data-fill]");
    if (!button) return;
    whileBusy(button, async () => {
      const field = document.getElementById(button.dataset.fill);
      field.value = await (await ask(button.dataset.from)).text();
      field.dispatchEvent(new Event("input", { bubbles: true }));
    });
  });
}

/** A slow part of a page is asked for when it comes into view. */
export function loadLater(holder) {
  const watcher = new IntersectionObserver(async (entries) => {
    if (!entries.some((entry) => entry.isIntersecting)) return;
    watcher.disconnect();
    try {
      holder.replaceChildren(...(await parse(await ask(holder.dataset.load))).body.children);
    } catch (error) {
      holder.textContent = explain(error);
    }
  });
  watcher.observe(holder);
}
