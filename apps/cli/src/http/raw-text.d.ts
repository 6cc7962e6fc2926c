// A file's text. Vitest goes by the suffix, and the bundler by the import's attribute.
declare module '*?raw' {
  const text: string;
  export default text;
}
