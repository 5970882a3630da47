// Turns alphaTab's drawing calls into few SVG elements, and updates a row's SVG in place. The browser's style, layout
// and paint times are proportional to the elements of a row, and would otherwise be most of a keystroke's time.

// With `adaptCanvas`, alphaTab's SVG is a flat list of these elements. Their text and attributes are escaped.
const ELEMENT_PATTERN = /<g .*?<\/g>|<text .*?<\/text>|<\w+ [^>]*\/>/gs;
const MUSIC_FONT_SIZE_PX = 36;
const BAND_HEIGHT = 64; // the rectangles of one colour that start in one horizontal band are one path

/** @type {WeakMap<Element, string>} */
const markupByElement = new WeakMap();

/**
 * Makes alphaTab's SVG canvas merge its rectangles and omit its groups, each of which the browser composites apart.
 * @param {alphaTab.platform.ICanvas} svgCanvas Its result becomes a RowMarkup.
 */
export function adaptCanvas(svgCanvas) {
  const canvas = /** @type {alphaTab.platform.ICanvas & {buffer: string, scale: number}} */ (svgCanvas);
  /** @type {Map<string, string[]>} By colour, the path data of each band. */
  const pathsByColour = new Map();
  /** @type {(length: number) => number} */
  const scaleLength = (length) => Math.round(100 * length * canvas.scale) / 100;

  canvas.beginGroup = canvas.endGroup = () => {};
  canvas.fillRect = (x, y, width, height) => {
    if (!(width > 0 && height > 0)) return;
    const paths = pathsByColour.get(canvas.color.rgba) ?? [];
    pathsByColour.set(canvas.color.rgba, paths);
    const band = Math.max(Math.floor(y / BAND_HEIGHT), 0);
    const left = scaleLength(x);
    paths[band] ??= "";
    paths[band] += `M${left} ${scaleLength(y)}h${scaleLength(width)}v${scaleLength(height)}H${left}z`;
  };
  canvas.fillMusicFontSymbols = (x, y, relativeScale, symbols, isCentred) => {
    const text = String.fromCodePoint(...symbols.filter((symbol) => symbol !== alphaTab.model.MusicFontSymbol.None));
    if (!text) return;
    canvas.buffer +=
      `<text class="music-symbol" x="${scaleLength(x)}" y="${scaleLength(y)}" fill="${canvas.color.rgba}" ` +
      `font-size="${scaleLength(MUSIC_FONT_SIZE_PX * relativeScale)}" text-anchor="${isCentred ? "middle" : "start"}">` +
      `${text}</text>`;
  };
  canvas.fillMusicFontSymbol = (x, y, relativeScale, symbol, isCentred) =>
    canvas.fillMusicFontSymbols(x, y, relativeScale, [symbol], isCentred);
  canvas.endRender = () => {
    /** @type {RowMarkup} */
    const markup = { staffLines: [], symbols: canvas.buffer.match(ELEMENT_PATTERN) ?? [] };
    for (const [colour, paths] of pathsByColour) {
      const layer = colour === canvas.settings.display.resources.staffLineColor.rgba ? "staffLines" : "symbols";
      markup[layer].push(...paths.flatMap((data) => `<path fill="${colour}" d="${data}"/>`));
    }
    pathsByColour.clear();
    return markup;
  };
}

/** @type {(layer: Element, elementMarkups: string[]) => void} Keeps each child that `elementMarkups` has too. */
function updateLayer(layer, elementMarkups) {
  const added = new Set(elementMarkups);
  for (const child of [...layer.children]) {
    if (!added.delete(markupByElement.get(child) ?? "")) child.remove();
  }
  layer.insertAdjacentHTML("afterbegin", [...added].join(""));
  let child = layer.firstElementChild;
  for (const elementMarkup of added) {
    if (child) markupByElement.set(child, elementMarkup);
    child = child?.nextElementSibling ?? null;
  }
}

/** @type {(svg: SVGSVGElement, markup: RowMarkup) => void} */
export function updateSvg(svg, { staffLines, symbols }) {
  if (!svg.firstChild) svg.innerHTML = "<g></g><g></g>";
  updateLayer(svg.children[0], staffLines);
  updateLayer(svg.children[1], symbols);
}
