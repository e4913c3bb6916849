// Boxes dragged on a page. The text field holds them, so they can be typed as well.

const SMALLEST_PIXELS = 8;

export function drawBoxes(canvas) {
  const form = canvas.closest("form");
  const field = form.querySelector("[data-boxes]");
  const { width, height } = canvas.viewBox.baseVal;
  let start = null;

  const boxes = () => field.value.split(";").map((box) => box.match(/\d+/g) ?? []).filter((box) => box.length === 4);

  function draw(shown) {
    canvas.querySelector(".drawn").replaceChildren(...shown.map((box) => {
      const rectangle = document.createElementNS(canvas.namespaceURI, "rect");
      ["x", "y", "width", "height"].forEach((name, place) => rectangle.setAttribute(name, box[place]));
      return rectangle;
    }));
  }

  function keep(kept) {
    field.value = kept.map((box) => box.join(", ")).join("; ");
    draw(kept);
  }

  function pointOf({ clientX, clientY }) {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(canvas.getScreenCTM().inverse());
    return [Math.min(Math.max(x, 0), width), Math.min(Math.max(y, 0), height)].map(Math.round);
  }

  function dragged(event) {
    const end = pointOf(event);
    return [...end.map((at, axis) => Math.min(at, start[axis])), ...end.map((at, axis) => Math.abs(at - start[axis]))];
  }

  canvas.addEventListener("pointerdown", (event) => {
    start = pointOf(event);
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => start && draw([...boxes(), dragged(event)]));
  canvas.addEventListener("pointerup", (event) => {
    if (!start) return;
    const box = dragged(event);
    keep(Math.min(box[2], box[3]) >= SMALLEST_PIXELS ? [...boxes(), box] : boxes());
    start = null;
  });
  draw(boxes());
  field.addEventListener("input", () => draw(boxes()));
  form.querySelector("[data-undo-box]").addEventListener("click", () => keep(boxes().slice(0, -1)));
}
