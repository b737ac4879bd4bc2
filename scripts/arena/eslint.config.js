import js from "@eslint/js";
import globals from "globals";

// typescript-eslint does not work with TypeScript 7, so tsc alone checks the TypeScript starter.
export default [
  js.configs.recommended,
  { files: ["scripts/**"], languageOptions: { globals: globals.node } },
  { files: ["host/{market/arena,report}/**", "**/{browser,report}.js"], languageOptions: { globals: globals.browser } },
];
