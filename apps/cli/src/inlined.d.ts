// A file's text, under both Vitest and the bundler.
declare module '*?raw' {
  const text: string;
  export default text;
}

// A browser module with all that it imports, as the text of one script. See scripts/browser-script.js.
declare module '*?script' {
  const script: string;
  export default script;
}
