// It replaces alphatab_global.mjs for the type checker, which would otherwise check the minified library.

export {};
