// Plots the topic "quakes" as it is written. A record's value is like
// {"mag":5.3,"place":"50km NNW of Sangiang, Indonesia","where":{"lat":-7.86,"lon":118.79}}
import { connect } from "../../millrace.js";
import { byId, chosenFilter, element, explain, slider, strength } from "./page.js";

const [MOST_DOTS, MOST_LISTED] = [2000, 6];
const [status, dots, latest] = ["status", "quakes", "latest"].map(byId);

const client = connect(undefined, {
  onStatus: (now) => (status.textContent = now === "connected" ? "Live" : "Reconnecting…"),
});
/** @type {import("../../millrace.js").Subscription | undefined} */
let current;

async function follow() {
  void current?.close();
  const quakes = (current = client.subscribe("quakes", { from: { last: 500 }, filter: chosenFilter() }));
  dots.replaceChildren();
  latest.replaceChildren();
  try {
    await quakes.ready;
    status.textContent = "Live";
    for await (const { value } of quakes) if (value?.where) plot(value);
  } catch (error) {
    if (quakes !== current) return;
    status.textContent = explain(error);
    setTimeout(() => quakes === current && follow(), 1000);
  }
}

/** @param {{ mag: number, place: string, where: { lat: number, lon: number } }} quake */
function plot({ mag, place, where: { lat, lon } }) {
  if (![mag, lat, lon].every(Number.isFinite)) return;

  // The map is in degrees, and its left edge is at 25° west.
  const dot = document.createElementNS("http://www.w3.org/2000/svg", "circle");
  const shape = { cx: (lon + 385) % 360, cy: 90 - lat, r: 0.3 + Math.min(10, Math.max(0, mag)) ** 2 / 14 };
  for (const [name, number] of Object.entries(shape)) dot.setAttribute(name, String(number));
  dot.classList.add(strength(mag));
  dots.append(dot);
  if (dots.childElementCount > MOST_DOTS) dots.firstElementChild?.remove();

  latest.prepend(element("li", "", element("b", strength(mag), mag.toFixed(1)), String(place)));
  latest.children[MOST_LISTED]?.remove();
}

slider.onchange = follow;
void follow();
