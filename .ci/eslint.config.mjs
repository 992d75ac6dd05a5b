import js from '@eslint/js';

// The page's scripts share one scope, and tsc checks the names in it.
export default [js.configs.recommended, {files: ['**/*.js'], languageOptions: {sourceType: 'script'}, rules: {'no-undef': 'off'}}];
