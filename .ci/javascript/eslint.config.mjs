import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { rules: { eqeqeq: ["error", "smart"], "no-eval": "error", "no-var": "error", "prefer-const": "error" } },
  { files: ["mcp_server/**"], languageOptions: { globals: globals.browser } },
  { ignores: ["mcp_server/**"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
