// Only checks that the scripts run in the browsers that package.json lists. Biome does all other linting.

import compat from "eslint-plugin-compat";
import es from "eslint-plugin-es-x";

export default [
  compat.configs["flat/recommended"],
  es.configs["flat/restrict-to-es2022"],
  {
    languageOptions: { ecmaVersion: 2022 },
    // These are of ES2022 or earlier, but Safari has them only from 16.4 on.
    rules: { "es-x/no-regexp-lookbehind-assertions": "error", "es-x/no-class-static-block": "error" },
  },
];
