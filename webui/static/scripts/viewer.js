// Two pages side by side, zoomed and moved as one.

const MOST_ZOOM = 12;

export function viewTogether(viewer) {
  const windows = [...viewer.querySelectorAll(".window")];
  const together = viewer.querySelector("[data-together]");
  const reading = viewer.querySelector("input[data-reading]");
  const whole = viewer.querySelector("[data-whole]");
  const outlined = viewer.querySelector("[data-outlined]");
  const places = new Map();
  let zoom = 1;

  const placeOf = (each) => [each.scrollLeft, each.scrollTop];

  function magnify(factor) {
    const next = Math.min(Math.max(zoom * factor, 1), MOST_ZOOM);
    for (const each of windows) {
      const middle = [each.clientWidth / 2, each.clientHeight / 2];
      const place = placeOf(each).map((start, axis) => ((start + middle[axis]) * next) / zoom - middle[axis]);
      each.firstElementChild.style.width = `${100 * next}%`;
      each.scrollTo(...place);
      places.set(each, placeOf(each));
    }
    zoom = next;
    viewer.querySelector("output").value = `${Math.round(100 * zoom)}%`;
  }

  // By the same distance, so that two letters which were brought side by side stay so.
  function follow(leader) {
    const moved = placeOf(leader).map((now, axis) => now - places.get(leader)[axis]);
    for (const each of windows) {
      if (each !== leader && together.checked) each.scrollBy(...moved);
      places.set(each, placeOf(each));
    }
  }

  for (const pane of viewer.querySelectorAll("[data-pane]")) {
    const [choice, frame] = [pane.querySelector("select"), pane.querySelector(".window")];
    const show = () => {
      const { value, dataset } = choice.selectedOptions[0];
      const query = [whole.checked && "whole", outlined.checked && "outlined"].filter(Boolean).join("&");
      frame.firstElementChild.src = `${(reading?.checked && dataset.reading) || value}?${query}`;
      pane.querySelector("a[data-edit]").href = dataset.edit;
    };
    show();
    places.set(frame, [0, 0]);
    for (const each of [choice, reading, whole, outlined]) each?.addEventListener("change", show);
    frame.addEventListener("scroll", () => follow(frame));
    frame.addEventListener("pointermove", ({ buttons, pointerType, movementX, movementY }) => {
      if (buttons && pointerType === "mouse") frame.scrollBy(-movementX, -movementY);
    });
    frame.addEventListener("wheel", (event) => {
      if (!event.ctrlKey) return;
      event.preventDefault();
      magnify(event.deltaY < 0 ? 1.2 : 1 / 1.2);
    });
  }
  for (const button of viewer.querySelectorAll("[data-zoom]")) {
    button.addEventListener("click", () => magnify(Number(button.dataset.zoom)));
  }
}
