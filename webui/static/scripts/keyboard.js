// The on-screen keyboard. It comes up when a text field is touched, or by the button in the top bar.

const LAYOUTS = {
  ABC: ["qwertyuiop", "asdfghjkl'", "zxcvbnm-."],
  "عربي": ["ضصثقفغعهخحجد", "شسيبلاتنمكطذ", "ئءؤرىةوزظ"],
  123: ["1234567890", "@#$%&*()-+=", "!?\"':;/,._"],
};
const SHIFTED = {
  ABC: LAYOUTS.ABC.map((row) => row.toUpperCase()),
  "عربي": ["١٢٣٤٥٦٧٨٩٠", "أإآ،؛؟ـ", "پچژڤگکی"],
  123: ["[]{}<>\\|^~`", "áàâäãåçéèêë", "íîïñóôöøúüß"],
};
const TYPED = "textarea, input:not([type]), input[type=text], input[type=search], input[type=password]";

export function offerKeyboard() {
  const board = document.getElementById("keyboard");
  const toggle = document.getElementById("keyboard-switch");
  let layout = document.documentElement.lang === "ar" ? "عربي" : "ABC";
  let shifted = false;
  let field = null;

  function type(text, before = 0) {
    if (!field?.isConnected) return;
    const start = field.selectionStart === field.selectionEnd ? field.selectionStart - before : field.selectionStart;
    field.setRangeText(text, Math.max(start, 0), field.selectionEnd, "end");
    field.dispatchEvent(new Event("input", { bubbles: true }));
    if (shifted && layout === "ABC") change(layout, false);
  }

  function enter() {
    if (field?.matches("textarea")) return type("\n");
    const fields = [...(field?.form?.querySelectorAll(TYPED) ?? [])].filter((each) => each.checkVisibility());
    const next = fields[fields.indexOf(field) + 1];
    if (next) return next.focus();
    // As on a real keyboard, the form's first button is pressed, so its name and value are sent.
    const button = [...(field?.form?.elements ?? [])].find((each) => each.type === "submit");
    if (!button?.disabled) field?.form?.requestSubmit(button);
  }

  function key(text, press, { name, style = "command", pressed } = {}) {
    const button = document.createElement("button");
    Object.assign(button, { type: "button", textContent: text, className: style, tabIndex: -1 });
    if (name) button.ariaLabel = board.dataset[name];
    if (pressed !== undefined) button.ariaPressed = pressed;
    button.addEventListener("click", press);
    return button;
  }

  function change(name, shift) {
    [layout, shifted] = [name, shift];
    const letter = (each) => key(each, () => type(each), { style: "" });
    const rows = (shifted ? SHIFTED : LAYOUTS)[layout].map((row) => [...row].map(letter));
    rows[2].unshift(key("⇧", () => change(layout, !shifted), { name: "shift", pressed: shifted }));
    rows[2].push(key("⌫", () => type("", 1), { name: "erase" }));
    rows.push([
      ...Object.keys(LAYOUTS).map((each) => key(each, () => change(each, false), { pressed: each === layout })),
      key("", () => type(" "), { name: "space", style: "space" }),
      key("↵", enter, { name: "enter" }),
      key("▾", () => show(false), { name: "hide" }),
    ]);
    board.replaceChildren(...rows.map((keys) => {
      const row = document.createElement("div");
      row.append(...keys);
      return row;
    }));
  }

  function show(on) {
    board.hidden = !on;
    toggle.ariaPressed = on;
    if (on) field?.scrollIntoView({ block: "nearest" });
  }

  field = document.querySelector(`:is(${TYPED}):focus`);
  change(document.querySelector("[data-layout]")?.dataset.layout ?? layout, false);
  // A key must not take the focus from the field.
  for (const each of [board, toggle]) each.addEventListener("mousedown", (event) => event.preventDefault());
  toggle.addEventListener("click", () => show(board.hidden));
  document.addEventListener("focusin", ({ target }) => {
    if (!target.matches(TYPED)) return;
    field = target;
    show(!board.hidden);
  });
  document.addEventListener("pointerdown", ({ target, pointerType }) => {
    // A tablet's own keyboard would cover this one.
    if (pointerType === "touch" && target.matches(TYPED)) target.inputMode = "none";
  });
  document.addEventListener("click", ({ target }) => target.inputMode === "none" && show(true));
}
