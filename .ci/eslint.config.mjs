import js from "@eslint/js";
import globals from "globals";

// Files named .mjs run under Node, and files named .js in a browser.
export default [
  { ignores: ["**/target/"] },
  js.configs.recommended,
  { files: ["**/*.mjs"], languageOptions: { globals: globals.node } },
  // These hand functions to the browser that they drive.
  { files: ["docs/*.mjs", "tests/report/scenarios.mjs"], languageOptions: { globals: globals.browser } },
  { files: ["**/*.js"], languageOptions: { globals: globals.browser } },
];
