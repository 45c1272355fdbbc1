import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["spring-shop/target/"] },
  js.configs.recommended,
  { files: ["**/web/**/*.js"], languageOptions: { globals: globals.browser } },
];
