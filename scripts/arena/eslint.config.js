import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

export default [
  js.configs.recommended,
  ...typescript.configs.recommended.map((config) => ({ ...config, files: ["**/*.ts"] })),
  { files: ["scripts/**"], languageOptions: { globals: globals.node } },
  { files: ["host/{market/arena,report}/**", "**/{browser,report}.js"], languageOptions: { globals: globals.browser } },
];
