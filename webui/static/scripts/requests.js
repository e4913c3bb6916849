// Talking to the appliance, and telling the user what it said.

export class Refused extends Error {}

export const pause = (seconds) => new Promise((resume) => setTimeout(resume, 1000 * seconds));

export function warn(text) {
  document.getElementById("alert").textContent = text;
}

/** For screen readers: the notices and progress inside `element`, if they are news. */
export function announce(element) {
  const text = [...element.querySelectorAll("[data-say]")].map((each) => each.dataset.say).join(" ");
  const spoken = document.getElementById("spoken");
  if (spoken.textContent !== text) spoken.textContent = text;
}

export const explain = (error) => (error instanceof Refused ? error.message : document.body.dataset.offline);

export async function ask(address, options = {}) {
  const response = await fetch(address, { ...options, headers: { "X-Fragment": "1" } });
  if (response.status === 401) {
    location.reload();
    await new Promise(() => {});
  }
  if (!response.ok) throw new Refused(await response.text());
  return response;
}

/** Its pictures are not fetched until they join the page. */
export const parse = async (response) => new DOMParser().parseFromString(await response.text(), "text/html");
