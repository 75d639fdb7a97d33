import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["target/", "data/"] },
  js.configs.recommended,
  {
    rules: {
      eqeqeq: ["error", "always", { null: "ignore" }],
      "max-len": ["error", { code: 120 }],
      "no-shadow": "error",
      "no-unused-vars": ["error", { argsIgnorePattern: "^_" }],
      "no-var": "error",
      "prefer-const": "error",
    },
  },
  { files: ["src/main/**"], languageOptions: { ecmaVersion: 2022, globals: globals.browser } },
  {
    files: ["src/main/resources/web/console/{pages,records}/**"],
    rules: { "no-restricted-properties": ["error", { property: "valueAsNumber", message: "Use numberIn." }] },
  },
  // web.JsModuleBundler sees only the first name of a declaration.
  { files: ["src/main/resources/web/client/**"], rules: { "one-var": ["error", "never"] } },
  { ignores: ["src/main/**"], languageOptions: { globals: globals.nodeBuiltin } },
];
