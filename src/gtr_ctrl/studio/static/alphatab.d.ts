// vendor/alphaTab.min.js defines the global `alphaTab`.

export * from "@coderline/alphatab";
export as namespace alphaTab;
