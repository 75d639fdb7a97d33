// One gesture does one thing. The second click of a double click would undo a toggle, repeat an action, or land on
// whatever the first has put under the pointer. A held Enter would do the same.

const CONTROLS = "button, a, summary, label, input[type=checkbox], [data-record]";

/** Keeps such repeats from every handler of the page. A double click on text still selects it. */
export function ignoreRepeats() {
  let beganOnControl = false;
  /** @param {MouseEvent} event */
  const onMouse = (event) => {
    if (event.detail === 1) beganOnControl = isWithin(event, CONTROLS);
    else if (event.detail > 1 && beganOnControl) ignore(event);
  };
  /** @param {KeyboardEvent} event */
  const onKey = (event) => {
    if (event.repeat && event.key === "Enter" && !isWithin(event, "textarea")) ignore(event);
  };
  addEventListener("mousedown", onMouse, { capture: true });
  addEventListener("click", onMouse, { capture: true });
  addEventListener("keydown", onKey, { capture: true });
}

/** @type {(event: Event, selector: string) => boolean} */
const isWithin = ({ target }, selector) => target instanceof Element && target.closest(selector) !== null;

/** @param {Event} event */
function ignore(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}
