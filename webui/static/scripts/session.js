// An unattended screen gives way to the sign-in page.
import { askOnce, pause } from "./requests.js";

const TELL_SECONDS = 10;
const LOOK_SECONDS = 2;

export function leaveWhenIdle(body) {
  let told = 0;
  let timer;
  const wait = () => {
    clearTimeout(timer);
    timer = setTimeout(() => location.reload(), 1000 * (60 * body.dataset.idleMinutes + 2 * TELL_SECONDS));
  };
  const touched = () => {
    const token = document.querySelector("[name=csrf]");
    if (!token || Date.now() - told < 1000 * TELL_SECONDS) return;
    told = Date.now();
    wait();
    const form = new URLSearchParams({ csrf: token.value });
    if (document.querySelector("[data-news]")) form.set("counter", "");
    askOnce(body.dataset.stay, { method: "POST", body: form }).catch(() => {});
  };
  wait();
  for (const name of ["pointerdown", "keydown", "wheel"]) addEventListener(name, touched, { passive: true });
  // The back button must not bring a customer back from the browser's memory.
  addEventListener("pageshow", (event) => event.persisted && location.reload());
}

/** Go on as soon as this page is no longer the one to be at, as when the USB key is plugged in. */
export async function waitUntilMoved() {
  for (;;) {
    await pause(LOOK_SECONDS);
    const onward = (await askOnce(location.href).catch(() => null))?.headers.get("X-Location");
    if (onward) return location.assign(onward);
  }
}
