// One key pays, returns or skips an item. Keys go by their place, so they work under an Arabic layout too.

export function pressByKey(control) {
  addEventListener("keydown", (event) => {
    const typing = event.target.matches("input, textarea, select") || document.querySelector("dialog[open]");
    const modified = event.ctrlKey || event.altKey || event.metaKey;
    if (event.code === `Key${control.ariaKeyShortcuts}` && !(typing || modified || event.repeat)) control.click();
  });
}
