// Defines the global `alphaTab` in a worker or a worklet, which has no script element.

import "../vendor/alphaTab.min.js";
