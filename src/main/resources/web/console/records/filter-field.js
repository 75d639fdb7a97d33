// The field for a filter, and the place for what is wrong with it.
import { field, input } from "../ui/dialog.js";
import { h, patch } from "../ui/dom.js";

/** @param {string} filter */
export function filterField(filter) {
  const control = input({ id: "filter", type: "search", value: filter, "aria-describedby": "filter-problem" });
  control.placeholder = 'value.mag >= 4.5 && key == "us"';
  const problem = h("pre", { id: "filter-problem", class: "problem", role: "alert" });
  /** @param {string} message */
  const refuse = (message) => {
    control.ariaInvalid = "true";
    patch(problem, message);
  };
  return { control, element: field("Filter (CEL)", control), problem, refuse };
}
