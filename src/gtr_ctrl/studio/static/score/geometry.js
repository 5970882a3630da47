// Conversions between musical positions and pixels in a drawn row, and the placement of elements in it.

/** @type {(cells: DrawnCell[], tick: number) => number} The x of `tick` in the bar whose cells are `cells`. */
export function getTickX(cells, tick) {
  let before = { x: cells[0].left, tick: -1 };
  let after = { x: cells[0].right, tick: cells[0].barTicks };
  for (const beat of cells.flatMap((cell) => cell.voices.flat())) {
    if (beat.tick <= tick && beat.tick > before.tick) before = beat;
    if (beat.tick > tick && beat.tick < after.tick) after = beat;
  }
  return before.x + (after.x - before.x) * Math.min((tick - before.tick) / Math.max(after.tick - before.tick, 1), 1);
}

/** @type {(cells: DrawnCell[], bar: number) => DrawnCell[]} */
export const getBarCells = (cells, bar) => cells.filter((cell) => cell.bar === bar);

/** @type {(cell: DrawnCell) => number} The distance between two lines of the lowest staff. */
export const getLineSpacing = (cell) => (cell.bottom - cell.staffTop) / ((cell.stringCount || 5) - 1);

/** @type {(point: number, start: number, end: number) => number} */
export const getDistanceToInterval = (point, start, end) => Math.max(start - point, point - end, 0);

/**
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => number} getDistance
 * @returns {Item | undefined}
 */
export function findNearest(items, getDistance) {
  const distances = items.map(getDistance);
  return items[distances.indexOf(Math.min(...distances))];
}

/** @type {(element: HTMLElement, box: Partial<Record<"left" | "top" | "width" | "height", number>>) => HTMLElement} */
export function setBox(element, box) {
  for (const [property, pixels] of Object.entries(box)) element.style.setProperty(property, `${pixels}px`);
  return element;
}

/** @type {(parent: Element, children: Element[]) => void} Equal children are kept, which avoids a layout. */
export function updateChildren(parent, children) {
  const isUnchanged =
    children.length === parent.children.length &&
    children.every((child, index) => child.isEqualNode(parent.children[index]));
  if (!isUnchanged) parent.replaceChildren(...children);
}
