// The two uses of alphaTab's undeclared layout objects. The browser tests cover both, so run them after an upgrade.

/** @type {(renderer: alphaTab.rendering.ScoreRenderer) => any} */
const getLayout = (renderer) => /** @type {any} */ (renderer).layout;

/**
 * Returns the top of the effects above `bar`, which the public bounds omit.
 * @type {(renderer: alphaTab.rendering.ScoreRenderer, bar: alphaTab.model.Bar) => number}
 */
export function getEffectsTop(renderer, bar) {
  const { staff } = getLayout(renderer).getRendererForBar(bar.staff.showStandardNotation ? "score" : "tab", bar);
  return (staff.system.y + staff.system.topPadding + staff.y) * renderer.settings.display.scale;
}

/**
 * alphaTab fails on a tie or slur that starts before `display.startBar`, because that bar has no renderer. This gives
 * it a stub on another staff, so that it draws the end of the arc as it does after a line break.
 * @param {alphaTab.rendering.ScoreRenderer} renderer
 */
export function allowIncomingTies(renderer) {
  const layout = getLayout(renderer);
  const getRendererForBar = layout.getRendererForBar.bind(layout);
  layout.getRendererForBar = (/** @type {string} */ staffId, /** @type {alphaTab.model.Bar} */ bar) => {
    if (bar.index >= layout.firstBarIndex) return getRendererForBar(staffId, bar);
    const first = getRendererForBar(staffId, bar.staff.bars[layout.firstBarIndex]);
    return first && Object.create(first, { staff: { value: Object.create(first.staff) } });
  };
}
