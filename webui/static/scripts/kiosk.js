// The counter's screen follows the visit, whether this page, another or the buttons changed it.
import { send } from "./forms.js";
import { announce, askOnce, parse, pause, warn } from "./requests.js";

const RETRY_SECONDS = 1;

/** The appliance answers when there is news, and says where to ask next. */
async function* news(address) {
  const marks = document.body.classList;
  for (;;) {
    try {
      const asked = marks.contains("offline") ? address.split("?")[0] : address;
      const visit = (await parse(await askOnce(asked))).getElementById("visit");
      address = visit.dataset.news;
      if (marks.contains("offline")) warn("");
      yield visit;
      marks.remove("offline");
    } catch {
      // Leaving the page also breaks the request, and is no reason for alarm.
      await pause(RETRY_SECONDS);
      marks.add("offline");
      warn(document.body.dataset.offline);
    }
  }
}

function redraw(fresh) {
  const old = document.getElementById("visit");
  const focused = old.contains(document.activeElement) && document.activeElement.id;
  const shown = new Map([...old.querySelectorAll("img")].map((picture) => [picture.getAttribute("src"), picture]));
  const kept = [...fresh.querySelectorAll("img")].map((picture) => [picture, shown.get(picture.getAttribute("src"))]);
  // A picture that stays is not fetched again.
  for (const [picture, earlier] of kept) if (earlier) picture.removeAttribute("src");
  if (old.dataset.visit !== fresh.dataset.visit) {
    warn("");
    document.querySelector(".flash")?.remove();
  }
  old.replaceWith(fresh);
  for (const [picture, earlier] of kept) if (earlier) picture.replaceWith(earlier);
  if (focused) document.getElementById(focused)?.focus();
  announce(fresh);
}

function offerUploads() {
  const present = () => document.getElementById("visit").dataset.visit;
  document.addEventListener("click", ({ target }) => {
    const form = document.getElementById(target.closest("[data-upload]")?.dataset.upload);
    if (!form) return;
    form.elements.visit.value = present();
    form.elements.files.click();
  });
  document.addEventListener("change", async ({ target }) => {
    if (!target.files?.length) return;
    await send(target.form, document.querySelector(`[data-upload="${target.form.id}"]`));
    target.value = "";
  });
}

export async function followCounter(visit) {
  offerUploads();
  let drawn = visit.dataset.news;
  for await (const fresh of news(drawn)) {
    if (fresh.dataset.news !== drawn) redraw(fresh);
    drawn = fresh.dataset.news;
  }
}

export async function leaveWithCustomer({ dataset }) {
  for await (const visit of news(dataset.news)) {
    if (visit.dataset.visit !== dataset.leavesWith) return location.replace(dataset.home);
  }
}
