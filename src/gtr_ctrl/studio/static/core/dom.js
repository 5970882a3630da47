// DOM helpers. Text from a tab is only ever appended as a text node, so it is never parsed as HTML.

const SVG_NAMESPACE = "http://www.w3.org/2000/svg";
export const phoneLayoutQuery = matchMedia("(max-width: 820px)");

/**
 * @template {HTMLElement} [T=HTMLElement]
 * @param {string} id
 * @param {new () => T} [elementClass]
 * @returns {T}
 */
export function getElement(id, elementClass) {
  const element = document.getElementById(id);
  if (!(element instanceof (elementClass ?? HTMLElement))) throw new TypeError(`no suitable element has the ID ${id}`);
  return /** @type {T} */ (element);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} [properties]
 * @param {...(Node | string)} children
 */
export function createElement(tag, properties = {}, ...children) {
  const { dataset, ...assignedProperties } = properties;
  const element = document.createElement(tag);
  Object.assign(element, assignedProperties);
  Object.assign(element.dataset, dataset);
  element.append(...children);
  return element;
}

/** @param {string} name The ID of a symbol in index.html, without its prefix. */
export function createIcon(name) {
  const icon = document.createElementNS(SVG_NAMESPACE, "svg");
  icon.ariaHidden = "true";
  icon.appendChild(document.createElementNS(SVG_NAMESPACE, "use")).setAttribute("href", `#icon-${name}`);
  return icon;
}

/**
 * With `icon`, the button shows only that, and `label` is its accessible name and its tooltip.
 * @param {string} label
 * @param {((event: MouseEvent) => unknown) | null} onclick
 * @param {Partial<HTMLButtonElement> & {icon?: string}} [properties]
 */
export function createButton(label, onclick, { icon, ...properties } = {}) {
  if (!icon) return createElement("button", { type: "button", onclick, ...properties }, label);
  const button = createElement("button", { type: "button", onclick, ariaLabel: label, title: label, ...properties });
  button.classList.add("icon");
  button.append(createIcon(icon));
  return button;
}

export const isPhoneLayout = () => phoneLayoutQuery.matches;

/** @param {EventTarget | null} target */
export const isTextInput = (target) =>
  target instanceof Element &&
  target.matches("textarea, select, input:not([type=radio], [type=range], [type=checkbox])");

/** @param {string} text */
export const formatSentence = (text) => text.charAt(0).toUpperCase() + text.slice(1) + (/[.?!]$/.test(text) ? "" : ".");

/** @type {(count: number, noun: string) => string} */
export const formatCount = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** @type {(first: number, last: number) => string} */
export const formatBarRange = (first, last) => (first === last ? `bar ${first}` : `bars ${first}–${last}`);

/** @type {(name: string, trackIndex: number) => string} */
export const formatTrackName = (name, trackIndex) => name.trim() || `Track ${trackIndex + 1}`;

/** @param {Version} version */
export const formatVersionSummary = ({ bars, tracks, tempo }) =>
  `${formatCount(bars, "bar")} · ${formatCount(tracks.length, "track")} · ${Math.round(tempo)} bpm`;

/** @param {string} isoTimestamp */
export function formatTimestamp(isoTimestamp) {
  const date = new Date(isoTimestamp);
  const isToday = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(undefined, { dateStyle: isToday ? undefined : "medium", timeStyle: "short" });
}
