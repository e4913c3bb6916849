// Talking to the appliance, and telling the user what it said.

const RETRY_SECONDS = [0.25, 1, 1, 2, 3, 5, 8, 10];

export class Refused extends Error {}

/** The appliance will do it only if the user confirms. */
export class Questioned extends Refused {}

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

export const explain = (error) => (error instanceof Refused ? error.message : document.body.dataset.givenUp);

export async function askOnce(address, options = {}) {
  const response = await fetch(address, { ...options, headers: { "X-Fragment": "1", ...options.headers } });
  if (response.status === 401) {
    location.reload();
    await new Promise(() => {});
  }
  if (!response.ok) throw new (response.headers.has("X-Question") ? Questioned : Refused)(await response.text());
  return response;
}

/** A request that is lost is sent again under the same name, so that the appliance acts on it only once. */
export async function ask(address, options = {}) {
  const named = { ...options, headers: { "X-Request": crypto.getRandomValues(new Uint32Array(4)).join("-") } };
  for (const seconds of RETRY_SECONDS) {
    try {
      return await askOnce(address, named).finally(stopWarningOfRetries);
    } catch (error) {
      if (error instanceof Refused) throw error;
    }
    // Leaving the page also breaks a request, so the first loss is no reason for alarm.
    if (seconds > RETRY_SECONDS[0]) warn(document.body.dataset.offline);
    await pause(seconds);
  }
  return askOnce(address, named);
}

function stopWarningOfRetries() {
  if (document.getElementById("alert").textContent === document.body.dataset.offline) warn("");
}

/** Its pictures are not fetched until they join the page. */
export const parse = async (response) => new DOMParser().parseFromString(await response.text(), "text/html");
