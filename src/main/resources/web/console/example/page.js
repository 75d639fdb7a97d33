// What the example pages share, none of which concerns Millrace: elements, and the slider that sets the filter.

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @type {(tag: string, className: string, ...content: (Node | string)[]) => HTMLElement} */
export function element(tag, className, ...content) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...content);
  return made;
}

/** @param {number} mag */
export const strength = (mag) => (mag >= 4.5 ? "strong" : mag >= 2.5 ? "felt" : "faint");

export const slider = /** @type {HTMLInputElement} */ (byId("magnitude"));
slider.oninput = () => (byId("least").textContent = slider.valueAsNumber > 0 ? `${slider.value} or more` : "any");

export const chosenFilter = () => (slider.valueAsNumber > 0 ? `value.mag >= ${slider.value}` : undefined);

/** @param {any} error */
export const explain = (error) =>
  error?.code === "unknown_topic" ? "Waiting for the topic quakes. millrace demo makes it." : String(error);
