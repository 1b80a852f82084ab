import js from "@eslint/js"
import globals from "globals"

export default [
  {
    files: ["assets/scripts/**/*.js"],
    languageOptions: {globals: {...globals.browser, Bokeh: "readonly"}},
    rules: {...js.configs.recommended.rules, eqeqeq: "error", "no-var": "error", "prefer-const": "error"},
  },
]
